# DESCRIPTION

*sinfo* lists partitions and their nodes. Nodes share a row if they look alike in the columns shown. Sizes do not set
them apart without *--exact*: *4000+* means 4000 or more. Formats and sort orders are written as for *squeue*(1).

With *--json*, the array *nodes* has an object for each node that passes the filters. With *--summarize*, or a format on
the command line, the array *sinfo* has the rows of the text instead.

# STATES

*idle*, *mix*, *alloc*
	None, some or all of its CPUs are in use.

*comp*
	A job on it is ending.

*drng*, *drain*
	It takes no new jobs, and still has some or has none.

*resv*, *maint*
	It is idle in a reservation, or in one for maintenance.

*down*
	It is out of service.

A *\** after a state means that the node does not respond, and a *$* that it is reserved for maintenance.

# EXAMPLES

The CPUs that are allocated, idle and out of service in each partition:

```
sinfo -o '%12P %.10l %C'
```

Which nodes are out of service, and why:

```
sinfo --list-reasons
```

The GPUs of each node on every cluster, and those in use:

```
sinfo -M all -N -O nodelist:10,gres:25,gresused:25
```

# SEE ALSO

*scontrol*(1), *squeue*(1), *smap*(1), *slurm.conf*(5)
