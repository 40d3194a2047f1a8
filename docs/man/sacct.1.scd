# DESCRIPTION

*sacct* lists jobs and their steps from the database. It is current: a job is there once *sbatch*(1) has returned. Root
sees all users' jobs; others see their own, unless they give *--allusers*, *--user* or *--jobs*. It lists the local
cluster unless told otherwise, but finds a job id from any member of the federation.

Without *--jobs* or *--state* it lists the jobs that were eligible to run between midnight and now, or between
*--starttime* and *--endtime*. With *--state* it lists those that were in that state during the window, which by default
is one moment: *--starttime*, or now. Times are read and shown in *TZ*.

A format is a comma list of _NAME_[*%*_WIDTH_]. Memory and disk figures belong to steps, so *--allocations* leaves them
blank. *--json* nests each job's steps in it, as Slurm does; with a format, each job and step also has
those columns, as *fields*.

# EXAMPLES

How a job ended, and how much memory it needed:

```
sacct -j 1204 -o jobid,state,exitcode,elapsed,reqmem,maxrss
```

An account's failures of the last week, on every cluster:

```
sacct -aX -L -A phys -S now-7days -E now -s failed,timeout
```

A year's history, for a spreadsheet or for *skerry-import*(1):

```
sacct -a -P -D -S 2025-01-01 -E 2026-01-01 -o ALL >history.txt
```

# SEE ALSO

*sstat*(1), *sreport*(1), *squeue*(1), *skerry-dbd*(8)
