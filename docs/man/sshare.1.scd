# DESCRIPTION

*sshare* shows how each account's and user's recent use compares with the share that it was given. *FairShare*, from 0 to
1, is the factor that enters a job's priority. *RawUsage* is billing seconds, faded by *PriorityDecayHalfLife* and added
up over the federation. Under Fair Tree, *LevelFS* is a part of the shares over a part of the usage, among siblings: above
1, it has used less than its share.

It lists the accounts and, of the users, yourself. With *--json*, the array *shares* has every field, or those of
*--format*.

# EXAMPLES

Your own standing:

```
sshare -U
```

Everyone in a project, with the part of the usage from each cluster:

```
sshare -a -A ocean --federation
```

How things stood when a job had to wait:

```
sshare -l --at=2026-03-02T09:00
```

# SEE ALSO

*sprio*(1), *sfairshare*(1), *sacctmgr*(1), *skerry-whatif*(1)
