# NAME

skerry-noded - the daemon of a compute node

# SYNOPSIS

*skerry-noded* [_OPTION_...]

# DESCRIPTION

*skerry-noded* reports its node to the controller, and has *skerry-step*(8) run the steps, prologs and epilogs that are
sent there. It serves the *NodeName* that is its host's name, or with *EmulateNodes=YES* all of the cluster's. It listens
on no port.

It runs as root. Run by an ordinary user, it runs that user's jobs only. Stopping, killing or upgrading it leaves jobs
running, so a service manager must end only this process (*KillMode=process*). Without *-D* it goes to the background and
logs to syslog.

It takes no new jobs while its _slurm.conf_, _cgroup.conf_ or _gres.conf_ differs from the controller's, and meanwhile
reads them again every few seconds. With *--conf-server* it needs only the munge key: it fetches its login and those files
from *skerry-fedd*(8), at its start and whenever they change, and starts from its last good copy during an outage. It
believes only a fedd that runs as root or *slurm*, or as *--slurm-user*.

# OPTIONS

; insert options

# SIGNALS

SIGHUP fetches or reads the configuration again. SIGTERM and SIGINT stop it.

# FILES

_SlurmdSpoolDir_
	Scripts and results. It must be on a local disk that allows programs to run.

_BusLogins/noded.login_, _BusLogins/authority.pem_
	From *skerry-site*(1). They are not needed with *--conf-server*.

_/var/spool/skerry/conf-cache_
	What *--conf-server* has fetched. Commands find the files through the link _/run/slurm/conf_.

# EXAMPLES

Describe this host for _slurm.conf_, and see whether it can enforce the limits:

```
skerry-noded -C
skerry-noded -D --check
```

# SEE ALSO

*slurm.conf*(5), *cgroup.conf*(5), *gres.conf*(5), *skerry-node*(1), *skerry-step*(8), *pam_skerry*(8)
