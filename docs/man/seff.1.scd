# DESCRIPTION

*seff* compares the CPU time and memory that a job used with what it held, from the records that *sacct*(1) lists. The
job may have run on any cluster. Memory is that of the step that used most, summed over the peaks of its tasks.

A step counts once it has ended: for one that is running, use *sstat*(1).

# EXAMPLES

```
seff 1204
```

Each task of an array on another cluster:

```
seff -M beta 1310 | grep -e Array -e Efficiency
```

# SEE ALSO

*sacct*(1), *sstat*(1)
