# DESCRIPTION

*scancel* cancels the jobs and steps that match all of its ids and filters. An id is a job (*12*), tasks of an array
(*12_3*, *12\_[3-5]*), a component (*12+1*) or a step (*12.0*). Filters alone reach the whole federation, unless
*--clusters* narrows them. Cancelling a job that is already over succeeds silently.

A running job's processes get SIGTERM, and SIGKILL after *KillWait*. With *--signal* nothing is cancelled: the signal goes
to the steps, to the script's shell with *--batch*, or to everything with *--full*. One that is sent while a node runs
the *Prolog* arrives a second after the processes have started. While *PrologSlurmctld* runs, it is refused.

# EXAMPLES

Cancel all of your waiting jobs:

```
scancel --me --state=pending
```

Cancel part of an array:

```
scancel '1204_[50-99]'
```

Ask a batch script to write a checkpoint:

```
scancel --batch --signal=USR1 1204
```

# SEE ALSO

*squeue*(1), *scontrol*(1), *sbatch*(1)
