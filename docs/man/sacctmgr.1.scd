# DESCRIPTION

*sacctmgr* keeps the accounts, users, QOS, allocations and federations of all clusters. An _association_ is an account's
place in one cluster's tree, or a user's place in an account; shares and limits belong to associations, which inherit the
*Max* limits, priority and QOS that they do not set.

A command is one transaction. Without *--immediate* it shows its plan and asks. It returns once each reachable controller
has stored the change, so the next *sbatch*(1) obeys it, and every change is in *show transaction*. Coordinators manage
what is beneath their accounts, operators all accounts and users, and administrators everything.

*SiteAdminLevel=*_SITE_*:*_LEVEL_[*,*...] gives a user an *AdminLevel* for one site's clusters, and the level *None* takes it
away. Root and *SlurmUser* administer their own site's. Such a level covers associations, their limits, wckeys and
reports, and not what the sites share, so name the clusters with *Cluster=*.

A user is named by their login at this site or, if they have none, as _LOGIN_*@*_SITE_. The field *Logins* lists a user's
logins at all sites.

Keys may be cut short, in any letter case. *-1* clears a limit, and lists take *+=* and *-=*. *Format=* takes a comma list
of _FIELD_[*%*_WIDTH_]. With *--json*, *show* prints an array that is named after the entity, with the same columns.
Without a command, it reads one from each line of standard input.

# ENTITIES

Each has these fields. Credits, events, problems and transactions can only be shown, as can *configuration*.

; insert entities

# SWITCHES OF SHOW

; insert listing switches

# EXAMPLES

A project with two users, a limit and a coordinator:

```
sacctmgr add account ocean parent=science grptres=cpu=512
sacctmgr add user ada,ben account=ocean
sacctmgr add coordinator account=ocean names=ada
```

Hours for it to spend on any cluster:

```
sacctmgr add allocation ocean-2031 account=ocean hours=50000 \\
    start=2031-01-01 end=2032-01-01
```

The accounts and QOS that you may use:

```
sacctmgr show assoc user=$USER format=cluster,account,qos%30
```

# SEE ALSO

*sshare*(1), *cost*(1), *sreport*(1), *slurmdbd.conf*(5), *skerry-dbd*(8)
