# NAME

gres.conf - the device files of nodes' generic resources

# DESCRIPTION

*Gres* in *slurm.conf*(5) says how many GPUs or other resources a node has, and _gres.conf_, beside it, which device files
they are. With *ConstrainDevices* in *cgroup.conf*(5), a step is denied the files that it does not hold.

*skerry-noded*(8) does not start if a file is missing or there are too few. *Cores* and *Links* have no effect.
*skerry-check*(1) names the other keys that have none, and those with which no daemon starts.

# KEYS

; insert gres keys

# EXAMPLES

```
NodeName=g[1-8] Name=gpu Type=a100 File=/dev/nvidia[0-3]
```

# SEE ALSO

*slurm.conf*(5), *cgroup.conf*(5), *skerry-noded*(8)
