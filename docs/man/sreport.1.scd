# DESCRIPTION

*sreport* adds up the ledger of usage from *Start=* up to *End=*, to the second, so it agrees with *sacct*(1). Those two
default to the start and end of yesterday, but a period that starts later runs until now.

*Accounts=* takes in all that was beneath the accounts. Figures are plain resource time, without decay or usage factors.
*--federation* adds the members up as one.

With *--json*, the array *rows* has an object for each line, and times are seconds whatever *--time* says. Without a
report, it reads one from each line of standard input.

# EXAMPLES

A month's hours, by account and user:

```
sreport -t hours cluster AccountUtilizationByUser \\
    Start=2026-02-01 End=2026-03-01 Tree
```

The week's five heaviest users of GPUs, in the whole federation:

```
sreport --federation -T gres/gpu user TopUsage \\
    Start=now-7days End=now TopCount=5
```

How full each cluster was yesterday:

```
sreport -a -t percent cluster Utilization
```

# SEE ALSO

*sacct*(1), *sshare*(1), *shpcrpt*(1), *skerry-review*(1)
