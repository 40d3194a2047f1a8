# DESCRIPTION

With *PriorityType=priority/multifactor*, a waiting job's priority is the sum of several factors from 0 to 1, each times
its weight in *slurm.conf*(5), plus its site factor and less its nice value. *sprio* shows the parts, with a row for each
partition that a job waits in. In a format, a capital letter is a weighted part and a small one the bare factor.

With *--json*, the array *jobs* has every field, or those of a format on the command line.

# EXAMPLES

The queue of a partition, highest first:

```
sprio -p batch -S -y
```

What counts on this cluster:

```
sprio --weights
```

# SEE ALSO

*sshare*(1), *squeue*(1), *skerry-why*(1)
