# DESCRIPTION

*shpcrpt* reports, for each month and project on all clusters, the billing hours that were charged to allocations, the
windfall that none paid for, and the balance at the month's end. By default it covers this month.

# EXAMPLES

A project's first quarter, by user:

```
shpcrpt -p ocean -s 2026-01-01 -e 2026-04-01
```

# SEE ALSO

*cost*(1), *sreport*(1), *skerry-review*(1)
