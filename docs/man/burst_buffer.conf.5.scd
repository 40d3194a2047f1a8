# NAME

burst_buffer.conf - where jobs' burst buffers are, and how much they may take

# DESCRIPTION

_burst_buffer.conf_ lies beside *slurm.conf*(5), has the same syntax, and is read again by *scontrol reconfigure*. It is
used if *BurstBufferType* is *burst_buffer/datawarp*.

Each buffer that a job asks for, with *#DW* and *#BB* lines, is a folder under *Directory*. Root on the nodes must be
able to write there, and nobody else. What jobs ask for is counted against *Capacity*; what they write is not limited.

# KEYS

; insert burst buffer keys

# EXAMPLES

Two nodes do all the staging, and everyone may keep buffers between jobs:

```
Directory=/flash/buffers
Capacity=200TB
Nodes=mover[1-2]
Flags=EnablePersistent
```

# SEE ALSO

*sbatch*(1), *scontrol*(1), *slurm.conf*(5)
