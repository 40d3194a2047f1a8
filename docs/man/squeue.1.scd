# DESCRIPTION

*squeue* lists the jobs that wait, run, are suspended or are completing, by partition, state and priority. *--states=all*
adds those that ended within *MinJobAge*; *sacct*(1) has the older ones. A waiting job shows one reason, and
*skerry-why*(1) all of them.

It asks the cluster of your _slurm.conf_, or for job ids the cluster where each originates. If one of several clusters
does not answer, the others' rows are printed and standard error names the gap.

# FORMATS

*--format* takes *%*[*.*][_WIDTH_]_LETTER_ with any text between, and *--Format* a comma list of
_NAME_[*:*[*.*][_WIDTH_][_SUFFIX_]]. A dot aligns right. *--sort* takes letters or names, each after *-* to reverse it.
Times follow *TZ* and *SLURM_TIME_FORMAT*.

With *--json*, the array *jobs* or *steps* has an object for each row, with every field, or with those of a format on the
command line. Times are seconds since the epoch, time limits minutes, other durations seconds and sizes megabytes. The
keys are Slurm's, and what has no limit is null.

# EXIT STATUS

1 if the only job that was named does not exist, or if a cluster that was named, or that has a named job, did not answer.

# EXAMPLES

When your waiting jobs should start:

```
squeue --me --start
```

Where your jobs are in the federation, and where they could be:

```
squeue --me --federation -O jobid,state,cluster,siblingsviable
```

Count the waiting jobs by reason:

```
squeue -t pending --json | jq -r '.jobs[].state_reason' | sort | uniq -c
```

# SEE ALSO

*skerry-why*(1), *scontrol*(1), *sacct*(1), *sinfo*(1), *sprio*(1), *scancel*(1)
