# NAME

nonstop.conf - spare nodes, and time for jobs that lose one

# DESCRIPTION

_nonstop.conf_ lies beside *slurm.conf*(5), has the same syntax, and is read again by *scontrol reconfigure*. Without it
there are no spares and no time is earned, but jobs can still replace and drop nodes with *snonstop*(1).

*sinfo*(1) shows spares as *resv*. A pool that is short takes the next nodes to fall idle.

# KEYS

; insert nonstop keys

# EXAMPLES

Six spares, and ten minutes to go back to a checkpoint:

```
HotSpareCount=batch:6
MaxSpareNodeCount=2
TimeLimitExtend=10
```

# SEE ALSO

*snonstop*(1), *slurm.conf*(5)
