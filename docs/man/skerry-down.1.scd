# DESCRIPTION

*skerry down* stops the system that *skerry-up*(1) started in _DIR_, running jobs included. Its data stays. A job that it
ends is recorded as *NODE_FAIL*, and starts again after *skerry up* unless it has *--no-requeue*.

# EXAMPLES

Be rid of a system for good:

```
skerry down /tmp/try && rm -r /tmp/try
```

# SEE ALSO

*skerry-up*(1)
