# DESCRIPTION

*srun* starts a program's tasks on a job's nodes. Inside a job, or with *--jobid*, that is a step of the job; elsewhere
it first waits for a job of its own, which ends when it does. Every task gets its input, and their output comes back in
whole lines. The tasks form one MPI world, for Open MPI and MPICH alike, without any option.

A step takes all of the job's CPUs on its nodes, and later steps wait for it. With *--exact*, *--exclusive* or
*--cpus-per-task* it takes only what its tasks need, and with *--overlap* or *--pty* it claims nothing. A lone *:* starts
another component, with a program of its own. Values are written as for *sbatch*(1).

Ctrl-C shows which tasks are running, and a second within a second ends the step, as SIGTERM and SIGHUP do. SIGUSR1,
SIGUSR2, SIGQUIT and SIGALRM are passed on. If *srun* dies, a job that it made is cancelled at once.

# ENVIRONMENT

Beside the job's variables, a task finds its rank in *SLURM_PROCID*, its rank on the node in *SLURM_LOCALID*, and the
node's name in *SLURMD_NODENAME*.

# EXIT STATUS

The highest of the tasks' statuses.

# EXAMPLES

A shell on a node with a GPU:

```
srun --gpus=1 --time=30 --pty bash
```

An MPI program, with a file of output for each rank:

```
srun -N4 --ntasks-per-node=32 -o out-%t ./solver
```

Two steps side by side, in a batch script:

```
srun -n1 --exact ./producer &
srun -n7 --exact ./consumer &
wait
```

A look at a running job from outside:

```
srun --jobid=1204 --overlap -n1 top -b -n1
```

# SEE ALSO

*sbatch*(1), *salloc*(1), *sattach*(1), *sstat*(1), *sbcast*(1)
