# DESCRIPTION

Sites reach one another through a hub: a *nats-server* that each of them dials over TLS. *skerry hub* keeps its key and
configuration in _DIR_, and answers each site's card with an invitation. Admission to the hub grants nothing at any site:
each decides for itself whom it trusts. A site that runs the hub itself needs none of this but *rotate* and *expel*: see
*--hub* and *invite* in *skerry-site*(1). Root acts as the owner of _DIR_.

*admit* refuses a card that has the name of an admitted site but neither of its keys: *expel* that site first.

*rotate* writes each site a new invitation, _DIR/SITE.invitation_. Sites stay linked before and after they join it. Once
all have, *rotate --finish* shuts out whatever the old key certified.

# EXAMPLES

```
skerry hub init /etc/slurm/hub hub.example.org
skerry hub admit /etc/slurm/hub north.card >north.invitation
skerry hub admit /etc/slurm/hub south.card >south.invitation
skerry bus /etc/slurm/hub/nats.conf
```

# SEE ALSO

*skerry-bus*(1), *skerry-site*(1), *skerry-status*(1)
