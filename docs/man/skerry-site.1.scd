# DESCRIPTION

A site is one munge key, one set of users and one bus. *skerry site* writes the logins, keys and *nats-server*
configuration that its daemons need, into the folder that *BusLogins* names in *slurm.conf*(5). Run it as *SlurmUser*.
*init* may be repeated: it keeps the keys that exist.

To join other sites, send them and the hub this site's card, _BusLogins/SITE.card_. Cards and invitations are public, but
check that they come from whom you think. Restart *nats-server* and the daemons after *join* and *trust*.

# ROTATING

*rotate* replaces what it names, or else all of these, while the site runs. Nothing needs a restart.

*logins*
	The bus's passwords.

*certificate*
	The certificate of the bus's servers, before it expires. Their key stays.

*authority*
	The site's certificate authority, and the servers' key and certificate.

*logins* and *authority* take two steps, and the old ones work until the second, *rotate --finish*. After each step, copy
the files in *BusLogins* to the hosts that need them, those of the bus first. With *--begin --finish*, or if *BusHost* is on
loopback, both steps are taken at once.

# EXAMPLES

A site with two clusters and the database:

```
skerry site init --clusters=alpha,beta --dbd
skerry bus /etc/slurm/bus/nats.conf
```

Join a hub, and admit another site's users under their own names:

```
skerry site join south.invitation
skerry site trust north.card --users=same
```

# SEE ALSO

*skerry-bus*(1), *skerry-hub*(1), *skerry-status*(1), *skerry-peer.conf*(5), *skerry-fedd*(8)
