# DESCRIPTION

*skerry restore* goes back to a copy that *skerry-backup*(1) made. First stop the cluster's controllers, or every
*skerry-dbd*(8); the rest of the system must be running. If both are lost, restore the database first.

A database from a backup that is less than a week old catches up with all jobs and usage by itself, but later edits by
*sacctmgr*(1) are lost. A restored controller runs no job twice: those that were waiting are held until *scontrol release*,
and those that were submitted since must be submitted again.

# EXAMPLES

```
systemctl stop skerry-ctld
runuser -u slurm -- skerry restore controller /backup/alpha.store
systemctl start skerry-ctld
```

# SEE ALSO

*skerry-backup*(1), *scontrol*(1)
