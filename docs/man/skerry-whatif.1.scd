# DESCRIPTION

*skerry whatif* puts each cluster's recorded jobs through the real scheduler twice, under today's policy and under a
proposal, and prints each account's fairshare and mean wait side by side. It changes nothing. It is for reviewers and
better.

The machine starts empty, and reservations, outages and allocations are left out, so compare the two replays with each
other and not with the real waits.

# EXAMPLES

Try new shares, and then apply them:

```
printf 'Account,Shares\\nclimate,30\\ncosmology,5\\n' >shares.csv
skerry whatif --shares shares.csv
sacctmgr load shares.csv
```

# SEE ALSO

*skerry-review*(1), *skerry-simulate*(1), *sshare*(1), *sacctmgr*(1)
