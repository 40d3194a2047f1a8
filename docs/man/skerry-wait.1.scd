# DESCRIPTION

*skerry wait* returns when each job has ended, and prints a line for it, such as *12 FAILED 3:0*. For an array or a
heterogeneous job, that is its worst task or component, by exit code and then by signal. It does not poll, and
carries on through restarts of any daemon.

A job may be any that you can see, on any cluster, and may have ended long ago. It may be written _ID_;_CLUSTER_, as
*sbatch --parsable* prints it. A job that is requeued has not ended.

# EXAMPLES

```
skerry wait $(sbatch --parsable fit.sh) && echo fitted
```

The first ten tasks of an array, for an hour at most:

```
skerry wait --timeout=3600 '1204_[0-9]'
```

# SEE ALSO

*skerry-events*(1), *sbatch*(1), *sacct*(1)
