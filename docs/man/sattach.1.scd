# DESCRIPTION

*sattach* joins a step that is running: it shows the tasks' recent and further output, and gives them its input. Ctrl-C
leaves the step running. It is for the job's own user and root. *squeue --steps* lists the steps.

# EXAMPLES

Follow the first step of job 1204, with each line's rank:

```
sattach --label 1204.0
```

See which tasks are on which nodes:

```
sattach --layout 1204.0
```

# SEE ALSO

*srun*(1), *sstat*(1), *squeue*(1)
