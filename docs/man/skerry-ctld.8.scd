# NAME

skerry-ctld - the controller of a cluster

# SYNOPSIS

*skerry-ctld* [_OPTION_...]

# DESCRIPTION

*skerry-ctld* owns one cluster's nodes, partitions and jobs, and schedules them. It stores each change in
*StateSaveLocation* before it answers, so it may be killed at any moment: starting it again is all the recovery that it
needs, and jobs run on meanwhile. It goes on accepting and running jobs while the database or other sites are out of
reach. It listens on no port, and is reached through the site's bus.

Started by root it becomes *SlurmUser*. Without *-D* it goes to the background and logs to syslog.

For a backup, name a second *SlurmctldHost*, put *StateSaveLocation* on storage that both share and that has working
locks, and run it on both. Whichever holds the lock is in charge.

# OPTIONS

; insert options

# SIGNALS

SIGHUP reads *slurm.conf*(5) again. SIGTERM and SIGINT stop it.

# FILES

_StateSaveLocation/controller.db_
	The store. Copy it only with *skerry-backup*(1).

_BusLogins/ctld.login_, _BusLogins/authority.pem_, _BusLogins/signing.key_, _BusLogins/peers/_
	From *skerry-site*(1).

# EXAMPLES

Watch it work:

```
skerry-ctld -Dv -f /etc/slurm/slurm.conf
```

# SEE ALSO

*slurm.conf*(5), *scontrol*(1), *sdiag*(1), *skerry-restore*(1), *skerry-fedd*(8), *skerry-noded*(8)
