# DESCRIPTION

*skerry backup* copies a controller's store, or the database, while they run. Run it as *SlurmUser*, on the host of the
controller in charge or of *skerry-dbd*(8). It replaces _FILE_ only once the new one is whole. The controller answers
nothing while it copies its store.

Do not copy a store's files instead: a controller could not tell such a copy from the truth, and would run jobs again.
Keep copies of _/etc/slurm_ and the munge key as well.

# EXAMPLES

```
skerry backup controller /backup/alpha.store
skerry backup database /backup/accounts.dump
```

# SEE ALSO

*skerry-restore*(1), *skerry-ctld*(8), *skerry-dbd*(8)
