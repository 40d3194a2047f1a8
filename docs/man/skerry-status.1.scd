# DESCRIPTION

*skerry status* shows every site, cluster and daemon, as this site's *skerry-fedd*(8) hears them. *AcctLag* is the age of
the newest moment up to which the database has all of a cluster's records. *Release* is each daemon's, and
*NodeReleases* counts a cluster's responding nodes by theirs.

*MISMATCH* means that a daemon, or one of the cluster's nodes, speaks another protocol. *WAITING* means that dbd has met
a record from a later release, and must be upgraded. *Reason* names both releases.

Each other site is tested in both directions. *REJECTED* means that one of the two refuses the other's messages, and
*Reason* says which, and why. *ONE_WAY* means that it is heard, but does not answer. *LEFT* means that it has left,
yet the two still trust each other: see *skerry-site*(1).

From 30 days before the certificate of the bus, the link or the hub expires, there is a warning on standard error, and
in the *Reason* of this site's fedd.

# EXIT STATUS

1 if a daemon is *DOWN*, *LEFT*, *REJECTED*, *ONE_WAY*, *MISMATCH* or *WAITING*, or a cluster has *NO_NODES* in service.

# EXAMPLES

Wait until a site is ready:

```
until skerry status; do sleep 1; done
```

# SEE ALSO

*sdiag*(1), *sinfo*(1), *skerry-site*(1)
