# DESCRIPTION

Runs *nats-server* on _CONF_, which *skerry site* or *skerry hub* has written, in the foreground. The units
*skerry-bus* and *skerry-hub* use it, and so does *skerry up*.

Within a second of a change to _CONF_, to a file that it includes, or to a key or certificate that they name, it starts
the server again. Daemons and sites connect again by themselves, and nothing is lost. If the changed files are damaged, it
logs why, and the server goes on as it was.

SIGTERM and SIGINT stop the server. If the server ends by itself, so does *skerry bus*.

# EXAMPLES

```
skerry bus /etc/slurm/bus/nats.conf
```

# SEE ALSO

*skerry-site*(1), *skerry-hub*(1)
