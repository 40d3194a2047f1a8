# NAME

topology.conf - the switches of a cluster's network

# DESCRIPTION

With *TopologyPlugin=topology/tree* in *slurm.conf*(5), _topology.conf_ beside it has a line for each switch. A job goes
under the lowest switch that has room for it, and there on as few leaves as it can. It waits for that only if it asks to,
with *--switches*.

# KEYS

; insert switch keys

# EXAMPLES

```
SwitchName=island1 Nodes=c1-[1-60]
SwitchName=island2 Nodes=c2-[1-60]
SwitchName=core Switches=island[1-2]
```

# SEE ALSO

*slurm.conf*(5), *sbatch*(1), *smap*(1)
