# DESCRIPTION

*cost* shows, for each of your projects and each pool of its open allocations, the billing hours that it was given, has
used, has reserved for running jobs and has asked for with pending ones, and what is available after those. It covers all
clusters.

A job reserves its worst case when it starts, and gives back what it does not use, so short time limits leave more
available.

# EXAMPLES

```
cost
cost --all --csv >hours.csv
```

# SEE ALSO

*shpcrpt*(1), *qsumm*(1), *sacctmgr*(1), *skerry-why*(1)
