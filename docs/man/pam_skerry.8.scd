# NAME

pam_skerry - let users log in to a node only while they have a job there

# SYNOPSIS

*account required pam_skerry.so* [*spool=*_DIR_]++
*session required pam_skerry.so* [*spool=*_DIR_]

# DESCRIPTION

As an account module, *pam_skerry* refuses a user who has no job on the node. As a session module, it puts the session in
their newest job there, with its limits, variables and private _/tmp_; the session is killed when the job ends. Root is
always let in. It reads only the node's spool, so it works while the daemons are down.

It needs *PrologFlags=Contain* in *slurm.conf*(5). Remove *pam_systemd* from the same service, since that would move the
session out of the job again.

# OPTIONS

*spool=*_DIR_
	The node's *SlurmdSpoolDir*, if it is not _/var/spool/skerry/noded_.

# EXAMPLES

In _/etc/pam.d/sshd_:

```
account required pam_skerry.so
session required pam_skerry.so
```

# SEE ALSO

*skerry-noded*(8), *slurm.conf*(5), *pam.conf*(5)
