# DESCRIPTION

*skerry import* enters another scheduler's history in the ledger, so that *sacct*(1), *sreport*(1), *sshare*(1) and
allocations all count it. It reads the output of *sacct --parsable2*, or a trace in the Standard Workload Format. It is
for administrators. Times are read in the zone that *TZ* names.

A job is known by its cluster, id and submit time, so importing a file again counts nothing twice. Missing accounts are
added under *root*, with their users: load a dump of the site's tree first.

# EXIT STATUS

1 if any row was refused. Each is named with its line, and the others are imported.

# EXAMPLES

Write a year out under Slurm, and bring it in:

```
TZ=UTC sacct -a -P -D -S 2025-01-01 -E 2026-01-01 -o ALL >history.txt
TZ=UTC skerry import sacct history.txt
```

# SEE ALSO

*skerry-review*(1), *sacctmgr*(1), *sacct*(1)
