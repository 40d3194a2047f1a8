# DESCRIPTION

*qsumm* sums up the queues of all clusters by project: the jobs, CPUs and billing units that are running, and those that
are pending. Each waiting task of an array counts as a job.

# EXAMPLES

```
qsumm -p ocean,climate
```

# SEE ALSO

*squeue*(1), *cost*(1)
