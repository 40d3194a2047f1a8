# DESCRIPTION

*sdiag* counts a controller's jobs, scheduling cycles and requests since it started, or since *--reset*. Times are in
microseconds. With *PrivateData*, only operators see the requests by user. The labels, and the keys of *--json*, are those
that monitors know from Slurm. Here they mean:

Main schedule cycle
	A batch of work in which the scheduler looked at the head of the queue.

Backfill cycle
	All the slices of one walk through the whole queue.

Agent queue
	Batches that wait for the disk. If it grows, *StateSaveLocation* is too slow.

DBD Agent queue
	Changes that *skerry-dbd*(8) has yet to store.

# EXAMPLES

Find out who keeps the controller busy:

```
sdiag --sort-by-time
```

Watch the backlog of accounting:

```
sdiag --json | jq .statistics.dbd_agent_queue_size
```

# SEE ALSO

*skerry-status*(1), *scontrol*(1), *skerry-ctld*(8)
