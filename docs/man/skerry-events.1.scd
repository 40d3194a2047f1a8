# DESCRIPTION

*skerry events* prints each event once, and a job's in order. Its *kind* is *job_submitted*, *job_started*,
*job_suspended*, *job_resumed*, *job_requeued*, *job_ended*, *node_drained*, *node_down* or *node_up*. An event must pass
every filter, and *PrivateData* applies. It does not poll, and carries on through restarts of any daemon.

Every line has a *cursor*. Given to *--cursor*, that goes on with the next event. A line of the kind *mark* has no event,
and passes every filter: one comes first, once the command is listening, and one after ten minutes without another line.
With *--no-follow*, the only one comes last.

Events are kept for a week. A cursor from before that, or from before a controller was restored, is refused as too old.

# EXAMPLES

Your jobs, as they fail:

```
skerry events --me --kind=job_ended --state=FAILED,TIMEOUT,OUT_OF_MEMORY
```

What has happened since the last line of a log:

```
skerry events --no-follow --cursor="$(tail -1 log | jq -r .cursor)" >>log
```

# SEE ALSO

*skerry-wait*(1), *squeue*(1), *sacct*(1)
