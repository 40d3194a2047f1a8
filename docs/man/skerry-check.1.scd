# DESCRIPTION

*skerry check* reads a *slurm.conf*(5) and the files beside it, and contacts nothing, so it is safe on a site's production
files. It prints the nodes and partitions, then each setting that would have no effect, and those with which the daemons
would refuse to start. Without _CONF_ it reads the file that *SLURM_CONF* names, or _/etc/slurm/slurm.conf_.

# EXIT STATUS

1 only if the files cannot be read, contradict themselves, or have an unknown key or a value that is not valid.

# EXAMPLES

Check an edit before applying it:

```
skerry check && scontrol reconfigure
```

# SEE ALSO

*slurm.conf*(5), *skerry-up*(1), *skerry-simulate*(1)
