# DESCRIPTION

*skerry up* starts a whole system on this host, in one folder and on loopback, with its own munged, bus and database. It
returns when jobs can run. Started by root it runs every user's jobs, and by an ordinary user that user's only.

Each _CONF_ is a *slurm.conf*(5) and becomes a cluster; without any there are two small ones. Nodes are emulated, and jobs
are real processes. The hosts, ports and folders that a _CONF_ names are replaced and never contacted, so a production
file can be tried as it is. On a folder that exists, it starts whatever is not running.

# FILES

_DIR/env_
	Shell lines that set *PATH*, and *SLURM_CONF* for the first cluster.

_DIR/CLUSTER/slurm.conf_
	That cluster's configuration.

_DIR/log/_
	A log for each daemon.

# EXAMPLES

```
skerry up /tmp/try && . /tmp/try/env
sbatch --clusters=beta --wrap hostname
sacct --clusters=all
skerry down /tmp/try
```

# SEE ALSO

*skerry-down*(1), *skerry-status*(1), *skerry-check*(1)
