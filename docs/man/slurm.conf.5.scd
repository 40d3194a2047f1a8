# NAME

slurm.conf - the configuration of a cluster

# DESCRIPTION

Each cluster has one _slurm.conf_, the same on all of its hosts. It is the file that *SLURM_CONF* names, or
_/etc/slurm/slurm.conf_, or if there is none _/run/slurm/conf/slurm.conf_, which *skerry-noded --conf-server* fetches.
A file from Slurm will do: *skerry-check*(1) names the settings in it that have no effect here,
and those with which the daemons refuse to start, as they do with a misspelt key.

A line holds _Key_=_Value_ pairs. Keys and keywords match in any letter case, and a value with spaces is quoted. *#* starts
a comment, and a backslash at the end of a line continues it. *Include* _FILE_ reads another file, in whose name *%c* is
the cluster's. A time is _MINUTES_, _HH_:_MM_:_SS_, _DAYS_-_HH_ or *UNLIMITED*, and a size is megabytes or ends in K, M, G
or T. A host list may have ranges in several places: *r[1-2]n[01-16,20]*.

*scontrol reconfigure* applies a change, and keeps the old configuration if the new one is not valid. *ClusterName*,
*SiteName*, *SlurmUser*, *StateSaveLocation*, *SlurmdSpoolDir*, *EmulateNodes* and the keys of the bus need a restart.
A node whose file differs from the controller's in more than comments and layout takes no new jobs.

# THE CLUSTER

; insert cluster keys

# SCHEDULER PARAMETERS

*SchedulerParameters* is a comma list of these, each with *=* and a number, and of *kill_invalid_depend*.

; insert scheduler parameters

# NODES

A line that opens with *NodeName* describes nodes; with the name *DEFAULT*, it sets values for the lines after it.
*NodeSet=*_NAME_ with *Nodes* or *Feature* names a set of them, and *DownNodes* with *Reason* takes some out of service.

; insert node keys

# PARTITIONS

A line that opens with *PartitionName* describes a queue, and may likewise be a *DEFAULT*.

; insert partition keys

# EXAMPLES

```
ClusterName=alpha
SlurmUser=slurm
SlurmctldHost=head
BusHost=head
FeddHost=head
AccountingStorageEnforce=associations,limits,qos
PriorityType=priority/multifactor
PriorityWeightFairshare=10000
NodeName=DEFAULT Sockets=2 CoresPerSocket=16 RealMemory=192000
NodeName=c[001-128]
NodeName=g[1-4] Gres=gpu:a100:4
PartitionName=batch Nodes=c[001-128] Default=YES MaxTime=1-0
PartitionName=gpu Nodes=g[1-4] TRESBillingWeights="CPU=1,GRES/gpu=8"
```

# SEE ALSO

*skerry-check*(1), *scontrol*(1), *cgroup.conf*(5), *gres.conf*(5), *topology.conf*(5), *nonstop.conf*(5),
*burst_buffer.conf*(5), *job_submit.lua*(5), *slurmdbd.conf*(5), *skerry-ctld*(8)
