# DESCRIPTION

*squeue*(1) shows one reason why a job waits. *skerry why* shows all of them, on each cluster that may run the job, with
the figures behind each and a remedy, and how long the job has waited for each so far. For a job that has started or
ended, it shows those times; and if it is suspended, whether by an operator or by the scheduler.

With *--json* it prints the arrays *jobs*, *waits*, *clusters* and *causes*. A cause is *lasting* if waiting alone will
not mend it.

# EXAMPLES

```
skerry why 1204
```

Find out whether a job will ever start:

```
skerry why --json 1204 | jq '.causes[] | select(.lasting)'
```

# SEE ALSO

*squeue*(1), *sprio*(1), *sshare*(1), *cost*(1)
