# DESCRIPTION

A site is one munge key, one set of users and one bus. *skerry site* writes the logins, keys and *nats-server*
configuration that its daemons need, into the folder that *BusLogins* names in *slurm.conf*(5). Run it as *SlurmUser*
or as root. *init* may be repeated: it keeps the keys that exist, and what *--clusters* and *--dbd* last said. The
daemons take up every change by themselves.

Run by root, *init* first makes whichever of these is missing: a _slurm.conf_ for a site that is all on this host, with
the first of *--clusters*; the folders *BusLogins* and *StateSaveLocation*; and with *--database*, a role and a database
in this host's PostgreSQL, and _slurmdbd.conf_. It changes none that exists.

To join other sites, send them and the hub this site's card, _BusLogins/SITE.card_. The site that runs the hub answers
with *invite*, and *join* takes its invitation. Any other two sites *trust* each other's cards. Cards and invitations are
public and good for 30 days. Check that they come from whom you think: *init* prints the fingerprint of the site's key,
and *trust* that of the card's.

A pinned key gives way only to one that it signed, as *rotate key* makes it, or with *--replace-key*. To change only a
peer's grants, give *trust* its name in place of a card.

# ROTATING

*rotate* replaces what it names, or else all of these, while the site runs. Nothing needs a restart.

*logins*
	The bus's passwords.

*certificate*
	The certificate of the bus's servers, before it expires. Their key stays.

*authority*
	The site's certificate authority, and the servers' key and certificate.

*key*
	The key that signs and seals messages between sites. Peers take up the new one by themselves.

*link*
	The key with which the site dials the hub. Unless the hub is the site's own, have it admit the card again and *join*
	its invitation; its administrator then withdraws the old key with *skerry hub expel --old-key*.

All but *certificate* take two steps, and the old ones work until the second, *rotate --finish*. After each step, copy
the files in *BusLogins* to the hosts that need them, those of the bus first. With *--begin --finish*, or if *BusHost* is on
loopback, both steps are taken at once.

# LEAVING

*leave* drains this site, showing the jobs that it waits for, and then parts it from the others; it may be interrupted and
repeated. *leave* _SITE_ settles the runs and slices of a site that has vanished, and removes the trust in it: run it at
the site of *skerry-dbd* first, and then at each other. Either way the history stays.

# EXAMPLES

A site with two clusters and the database:

```
skerry site init --clusters=alpha,beta --dbd
skerry bus /etc/slurm/bus/nats.conf
```

Join two sites, and admit each other's users under their own names:

```
north# skerry site init --dbd --hub=north.example.org
south# skerry site init
north# skerry site invite south.card --users=same
south# skerry site join south.invitation --users=same
```

# SEE ALSO

*skerry-bus*(1), *skerry-hub*(1), *skerry-status*(1), *skerry-peer.conf*(5), *skerry-fedd*(8)
