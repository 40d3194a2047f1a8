# DESCRIPTION

*add* runs on the controller's host. It checks a *NodeName* line, appends it to *slurm.conf*(5), and does what
*scontrol reconfigure* does. If the controller does not take the line, it is removed again. A backup controller must
read the same file, or be given the line too.

*join* then runs on the new node, as root. It installs the site's munge key, checks that *skerry-noded*(8) can fetch its
configuration from the fedd at _HOST_ and serve the node, and starts its unit, now and at every boot. A key that was there
is kept beside the new one, and put back if the check fails.

# FILES

_/etc/default/skerry-noded_
	The daemon's options. *join* writes it, and does nothing if it exists.

# EXAMPLES

On _north_, which runs the controller and fedd, with the packages installed on _east_:

```
skerry node add NodeName=east CPUs=64 RealMemory=250000
ssh east skerry node join --key=- north </etc/munge/munge.key
```

# SEE ALSO

*skerry-noded*(8), *skerry-site*(1), *scontrol*(1), *slurm.conf*(5)
