# NAME

skerry-dbd - the keeper of accounts, history and usage

# SYNOPSIS

*skerry-dbd* [_OPTION_...]

# DESCRIPTION

*skerry-dbd* keeps the accounts and limits of all clusters, the history of their jobs and the ledger of usage in one
PostgreSQL database, and answers *sacct*(1), *sreport*(1), *sshare*(1) and *sacctmgr*(1). One site runs it for all.

It reads *slurmdbd.conf*(5), waits for PostgreSQL, and creates or upgrades its tables. While it is away, jobs run on and
controllers keep what it lacks. A second one with the same file stands by, and takes over when the first dies.

Started by root it becomes *SlurmUser*. Without *-D* it goes to the background and logs to syslog.

# OPTIONS

; insert options

# FILES

_BusLogins/dbd.login_, _BusLogins/authority.pem_, _BusLogins/signing.key_, _BusLogins/peers/_
	From *skerry site init --dbd*.

# EXAMPLES

Make its database, and start it:

```
runuser -u postgres -- createuser slurm
runuser -u postgres -- createdb --owner=slurm --encoding=UTF8 \\
    --template=template0 slurm_acct_db
skerry-dbd
```

# SEE ALSO

*slurmdbd.conf*(5), *sacctmgr*(1), *skerry-backup*(1), *skerry-site*(1)
