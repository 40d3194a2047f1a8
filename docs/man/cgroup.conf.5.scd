# NAME

cgroup.conf - the limits that nodes enforce on jobs

# DESCRIPTION

_cgroup.conf_ lies beside *slurm.conf*(5) on each node, and has the same syntax. Its limits apply with
*TaskPlugin=task/cgroup* there, under either version of cgroups. They are all off by default.

If a process is killed for its memory, its step ends as *OUT_OF_MEMORY*. *skerry-noded -D --check* prints each limit that a
host cannot enforce.

# KEYS

; insert cgroup keys

# EXAMPLES

Keep each job to the memory, CPUs and GPUs that it was given:

```
ConstrainRAMSpace=yes
ConstrainSwapSpace=yes
ConstrainCores=yes
ConstrainDevices=yes
```

# SEE ALSO

*slurm.conf*(5), *gres.conf*(5), *skerry-noded*(8), *cgroups*(7)
