# DESCRIPTION

*sbatch* queues a script, prints the job's id and returns. The script starts on the first of the job's nodes, in the
folder and with the environment that it was submitted from, and uses *srun*(1) to reach the others. Its output goes to
_slurm-JOB.out_ unless *--output* names another file. It is copied at submission, so later edits do not reach the job.
Once the id is printed, the job survives a crash of any daemon.

Options come from *#SBATCH* lines above the script's first command, then from *SBATCH_\** variables, then from the
command line; the later wins. The common *#PBS* options count too, below all of these. A lone *:*, or *#SBATCH hetjob*,
starts another component of a heterogeneous job.

In a federation a job waits on every cluster of the site that may run it, or on those that *--clusters* lists, and runs
once, where there is room first.

# VALUES

_TIME_
	_M_, _M_:_S_, _H_:_M_:_S_, _D_-_H_, _D_-_H_:_M_ or _D_-_H_:_M_:_S_, rounded up to minutes. 0 is no limit.

_SIZE_
	Megabytes, or a whole number with K, M, G or T.

_WHEN_
	Such as *16:00*, *tomorrow*, *now+2hours* or *2031-03-02T09:00*.

_FILE_
	May hold *%j* for the job, *%x* its name, *%A* and *%a* its array and task, *%u* the user, *%N* the node and *%t*
	the rank.

_KIND_:_JOB_
	*after*, *afterany*, *afterok*, *afternotok* or *aftercorr* with one or more jobs on any cluster, or *singleton*.
	Join several with *,* for all of them or *?* for any.

# ENVIRONMENT

The job finds its id in *SLURM_JOB_ID*, its nodes in *SLURM_JOB_NODELIST* and *SLURM_JOB_NUM_NODES*, what it asked for
in *SLURM_NTASKS* and *SLURM_CPUS_PER_TASK*, its index in *SLURM_ARRAY_TASK_ID*, its GPUs in *CUDA_VISIBLE_DEVICES*, and
how often it has been requeued in *SLURM_RESTART_COUNT*. A variable that does not apply is unset.

# EXIT STATUS

0 if the job was accepted, 255 after most bad options, and 1 after any other refusal. With *--wait* it is the job's own,
or 1 if the job was killed.

# EXAMPLES

A script for 2 nodes and 10 minutes:

```
#!/bin/sh
#SBATCH --job-name=hello --output=%x.out
#SBATCH --nodes=2 --time=10:00
srun --label hostname
```

An array of 100 tasks, 10 at a time, and a job that follows if they all succeed:

```
parts=$(sbatch --parsable --array=1-100%10 part.sh)
sbatch --dependency=afterok:$parts --wrap 'cat part*.out'
```

Ask where and when a job would start, and what it would cost:

```
sbatch --test-only --clusters=all -n 64 -t 2:00:00 job.sh
```

# SEE ALSO

*srun*(1), *salloc*(1), *squeue*(1), *scancel*(1), *sacct*(1), *skerry-why*(1)
