# NAME

skerry-peer.conf - what another site may do at this one

# DESCRIPTION

*skerry site trust* writes _BusLogins/peers/SITE.conf_ from a site's card, with the grants that its options give. The
grants may also be edited, and deleting the file ends the trust. *skerry-fedd*(8), the controllers and
*skerry-dbd*(8) take up a change within a second; if a file is damaged, they log why and go on as they were.

When that site rotates its key, they note the new one in _SITE.pin_ beside the file, which then counts in place of
*SigningKey*.

A user of that site works here as the local user that *Users* gives. Root and *SlurmUser* are refused whatever it says.
No login of either site may have two counterparts.

At the site that runs *skerry-dbd*(8), *Users* also says who is who on every cluster: their login is the same person as
the name that it is given, which needs no account here, and otherwise a person of its own, _LOGIN_*@*_SITE_.

Only those who are admitted, and reviewers and better, can read this site's history, usage and shares. A job from that site
is refused if its login here has a level that *AccountingRights* does not let its owner keep.

# KEYS

; insert peer keys

# EXAMPLES

Admit their *ann* as our *asmith*, and everyone else by name:

```
Users=ann:asmith,same
MinUid=2000
```

# SEE ALSO

*skerry-site*(1), *skerry-hub*(1), *skerry-fedd*(8)
