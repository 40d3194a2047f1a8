# NAME

skerry-step - the keeper of a job's processes on a node

# SYNOPSIS

*skerry-step --end-all* _SPOOL_

# DESCRIPTION

*skerry-noded*(8) starts *skerry-step*, which forks a process for each step on the node. That starts the tasks as their
user, contains and measures them, ends every descendant when the step ends, and saves the result in *SlurmdSpoolDir*. It
outlives a restart of *skerry-noded*. If it is killed, the job ends as *NODE_FAIL* or is requeued.

With *JobScratchDir*, jobs also run it as *savefile* _PATTERN_... and *cleanup* _COMMAND_, which copy files to the submit
directory and run a command when the job ends, however it ends.

# OPTIONS

*--end-all* _SPOOL_
	Kill every step on the node, as before a shutdown. Stop *skerry-noded* first. This is its only use by hand.

# EXAMPLES

```
systemctl stop skerry-noded
skerry-step --end-all /var/spool/skerry/noded
```

# SEE ALSO

*skerry-noded*(8), *cgroup.conf*(5), *srun*(1)
