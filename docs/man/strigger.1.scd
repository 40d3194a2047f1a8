# DESCRIPTION

A trigger has the controller run a program on its own host when an event comes. The program's last argument is the
job's id, the nodes as a host list, or the event's name. It is killed after five minutes.

A trigger is gone once it has run, unless it has *--flags=PERM*, and a job's triggers go with the job. Triggers survive
restarts.

Where *SlurmUser* is not root, only root and *SlurmUser* may set triggers. Where it is root, a program runs as the user
who set it: users may set triggers on their own jobs, and operators on anything.

# EXAMPLES

Hear of every node that goes down:

```
strigger --set --node --down --flags=PERM --program=/etc/slurm/page-the-operator
```

Act ten minutes before a job's time is up, and then think better of it:

```
strigger --set --jobid=1234 --time --offset=-600 --program=/home/ann/checkpoint
strigger --clear --jobid=1234
```

# SEE ALSO

*scontrol*(1), *skerry-events*(1)
