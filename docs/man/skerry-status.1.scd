# DESCRIPTION

*skerry status* shows every site, cluster and daemon, as this site's *skerry-fedd*(8) hears them. *AcctLag* is the age of
the newest moment up to which the database has all of a cluster's records.

# EXIT STATUS

1 if a daemon is *DOWN*, or a cluster has *NO_NODES* in service.

# EXAMPLES

Wait until a site is ready:

```
until skerry status; do sleep 1; done
```

# SEE ALSO

*sdiag*(1), *sinfo*(1), *skerry-site*(1)
