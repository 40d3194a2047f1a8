# NAME

slurmdbd.conf - the configuration of skerry-dbd

# DESCRIPTION

_slurmdbd.conf_ lies beside *slurm.conf*(5), and has the same syntax. *skerry-dbd*(8) reads it when it starts, and logs Slurm's
other keys, which have no effect. It refuses to start with a misspelt key, or one that is not harmless to lose. If it holds a password, let only *SlurmUser* read it.

The database is PostgreSQL 15 or later. Purging never touches the ledger, so no total of usage changes.

# KEYS

; insert dbd keys

# EXAMPLES

```
SiteName=north
SlurmUser=slurm
BusHost=head
StorageUser=slurm
PurgeStepAfter=12months
```

# SEE ALSO

*skerry-dbd*(8), *slurm.conf*(5), *skerry-backup*(1)
