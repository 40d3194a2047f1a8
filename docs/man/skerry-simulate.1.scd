# DESCRIPTION

*skerry simulate* replays a trace in the Standard Workload Format on the real controller, with a virtual clock and nodes
that obey at once. It needs no running system. It prints the use and the waits by account and in all, and why any jobs
were skipped. Several files of configuration form a federation.

A job asks for a task on each of its processors. Group 7 becomes the account *g7* and user 3 the user *u3*, each with one
share.

# EXAMPLES

What the same jobs would wait if they came half as fast again:

```
skerry simulate slurm.conf site.swf
skerry simulate --load=1.5 slurm.conf site.swf
```

# SEE ALSO

*skerry-whatif*(1), *skerry-check*(1), *slurm.conf*(5)
