# NAME

skerry - a federated resource manager for HPC clusters

# SYNOPSIS

*skerry* _COMMAND_ [_ARGUMENT_...]

# DESCRIPTION

Skerry takes the place of Slurm, with the same commands, job scripts and _slurm.conf_, and with one queue, one set of
projects and one ledger of usage across any number of clusters.

Every command is this one program. Those whose pages below have no *skerry-* also run under their own names, so *skerry
squeue* is *squeue*. Each takes *--help*, *--usage* and *--version*. A long option may be cut short while it stays unique.

# COMMANDS

; insert commands

# ENVIRONMENT

*SLURM_CONF*
	The configuration file, if it is not _/etc/slurm/slurm.conf_ or _/run/slurm/conf/slurm.conf_. It says which cluster is the local one.

*TZ*, *SLURM_TIME_FORMAT*
	The zone in which times are read and shown, and a *strftime*(3) format for them.

# EXAMPLES

Try it out, on a private system with two clusters:

```
skerry up /tmp/try && . /tmp/try/env
srun -N2 hostname
skerry down /tmp/try
```

# SEE ALSO

*slurm.conf*(5), *skerry-ctld*(8), *skerry-fedd*(8), *skerry-dbd*(8), *skerry-noded*(8)

The guides are installed in _share/doc/skerry_.
