# DESCRIPTION

A job that was submitted with *--no-kill* runs on when one of its nodes fails, unless that is its first. *snonstop* lets
it see which have failed, get others or do without them, and claim the time that it lost. From outside the job, name it
with *--jobid*.

A replacement is a hot spare if one will do, and else any node with room; it comes before every waiting job. *replace*,
*drop* and *extend* print *export* lines for the job's new node list, counts and end time.

# EXAMPLES

Restart from a checkpoint after each failure:

```
#!/bin/sh
#SBATCH --nodes=4 --no-kill --time=60
until srun ./solver --restart-from-checkpoint; do
    snonstop -nP | grep -q '|failed|' || exit 1
    eval "$(snonstop replace)"
    eval "$(snonstop extend)"
done
```

# SEE ALSO

*sbatch*(1), *nonstop.conf*(5)
