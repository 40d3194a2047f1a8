# DESCRIPTION

*sbcast* copies a file from this host to the same path on each of a job's nodes, which spares a shared file system when
every task reads it. Each copy appears whole or not at all. Inside a job it needs no *--jobid*. It is for the job's own
user and root.

# EXAMPLES

In a batch script, run a program from each node's own disk:

```
sbcast ./solver /tmp/solver
srun /tmp/solver
```

# SEE ALSO

*srun*(1), *sbatch*(1)
