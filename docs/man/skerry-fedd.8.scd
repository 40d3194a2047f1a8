# NAME

skerry-fedd - the daemon through which commands reach a site

# SYNOPSIS

*skerry-fedd* [_OPTION_...]

# DESCRIPTION

Every command connects to *skerry-fedd*, on *FeddHost* and *FeddPort*. It checks the user's munge credential, limits each
user's rate, and takes the request over the bus to a controller or to *skerry-dbd*(8), at this site or another. With
*RelayHost* it also relays the input and output of steps between sites, and with *MetricsPort* it serves metrics for
Prometheus.

It stores nothing, and commands retry through a restart. For a spare, list several hosts in *FeddHost* and run one on
each. It needs *munged* on its host, and a restart to apply any change to *slurm.conf*(5).

Started by root it becomes *SlurmUser*. Without *-D* it goes to the background and logs to syslog.

# OPTIONS

; insert options

# FILES

_BusLogins/fedd.login_, _BusLogins/authority.pem_, _BusLogins/signing.key_, _BusLogins/peers/_
	From *skerry-site*(1).

# EXAMPLES

Start it, and see what it hears:

```
skerry-fedd && skerry status
```

# SEE ALSO

*slurm.conf*(5), *skerry-peer.conf*(5), *skerry-status*(1), *skerry-ctld*(8)
