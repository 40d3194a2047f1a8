# DESCRIPTION

*sstat* asks the nodes what a running step has used so far: memory, CPU time, and bytes read and written. For a step that
has ended, *sacct*(1) has the same fields. A *Max* field is the figure of the task that used most, and an *Ave* field the
mean over the tasks.

It is for the job's own user, its account's coordinators, operators and root.

# EXAMPLES

The peak memory of a batch script:

```
sstat -j 1204.batch -o jobid,maxrss,avecpu
```

Every running step of a job, for a script:

```
sstat -a -nP -j 1204 -o jobid,ntasks,maxrss,maxrssnode
```

# SEE ALSO

*sacct*(1), *squeue*(1), *srun*(1)
