# DESCRIPTION

*salloc* waits for a job to start, and holds its nodes while a command runs on this host: by default, your shell. Each
*srun*(1) in that command is a step on those nodes, and does not queue again. The job ends when the command does, or at
once if *salloc* dies. Values are written as for *sbatch*(1).

The job is charged for as long as it is held, whether or not steps are running.

# EXIT STATUS

The command's.

# EXAMPLES

Hold two nodes for an hour, and try a program on them:

```
salloc -N2 -t 1:00:00
srun -n8 ./solver --small
exit
```

Give up unless it starts within 30 seconds:

```
salloc --immediate=30 -n4 mpirun ./solver
```

# SEE ALSO

*srun*(1), *sbatch*(1), *scancel*(1)
