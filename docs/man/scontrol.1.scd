# DESCRIPTION

*scontrol* shows all that a controller knows of a job, node, partition or reservation, and changes them. Users may change
their own jobs, coordinators those of their accounts, and operators all jobs and nodes. Only its owner may change a
job's directory, files or mail, and only an operator may undo an operator's limit, priority or hold. Words may be cut short, in any
letter case. _IDS_ is a list such as *12,13\_[1-4]*, and _HOSTS_ one such as *r[1-2]n[01-16]*.

An update applies to a job whole or not at all, and an empty value clears a key. In a list of jobs, each that fails is
named and the others are still changed. Changes to partitions outlast a restart, but *reconfigure* goes back to the file.

*reconfigure* waits for the nodes. It names each that has other files than the controller or refused the change, and then
exits with 1. Such a node is drained until its files are right; the change holds everywhere else.

Without a command it reads one from each line of standard input, carries on after a failure, and exits with 1 if there
was one. *--json* applies to *show* and *ping*; jobs have the keys that *squeue*(1) gives them.

# EXAMPLES

Which CPUs and GPUs a job holds:

```
scontrol --details show job 1204
```

Move a waiting job, and shorten it so that it fits sooner:

```
scontrol update JobId=1204 Partition=debug TimeLimit=20
```

Take nodes out of service once their jobs end, and put them back:

```
scontrol update NodeName='c[017-018]' State=drain Reason='new disks'
scontrol update NodeName='c[017-018]' State=resume
```

Keep the whole machine free for maintenance:

```
scontrol create reservation StartTime=2031-03-02T08:00 \\
    Duration=4:00:00 Nodes=ALL Users=root Flags=maint
```

In a job, list its nodes one on a line:

```
scontrol show hostnames
```

# SEE ALSO

*squeue*(1), *sinfo*(1), *sacctmgr*(1), *slurm.conf*(5), *skerry-ctld*(8)
