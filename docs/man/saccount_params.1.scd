# DESCRIPTION

*saccount_params* lists the projects that you may submit jobs to, each with its fairshare, its partitions and QOS, and its
disk quotas. The quotas come from the program that *DiskQuotaProgram* names in *slurm.conf*(5), if there is one.

# EXAMPLES

With each project's allocation and recent use:

```
saccount_params -l
```

# SEE ALSO

*sfairshare*(1), *cost*(1), *sacctmgr*(1)
