# DESCRIPTION

*skerry status* shows every site, cluster and daemon, as this site's *skerry-fedd*(8) hears them. *AcctLag* is the age of
the newest moment up to which the database has all of a cluster's records. *Release* is each daemon's, and
*NodeReleases* counts a cluster's responding nodes by theirs.

*MISMATCH* means that a daemon, or one of the cluster's nodes, speaks another protocol. *WAITING* means that dbd has met
a record from a later release, and must be upgraded. *Reason* names both releases.

# EXIT STATUS

1 if a daemon is *DOWN*, *MISMATCH* or *WAITING*, or a cluster has *NO_NODES* in service.

# EXAMPLES

Wait until a site is ready:

```
until skerry status; do sleep 1; done
```

# SEE ALSO

*sdiag*(1), *sinfo*(1), *skerry-site*(1)
