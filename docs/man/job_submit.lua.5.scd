# NAME

job_submit.lua - a site's script that checks and changes jobs

# DESCRIPTION

With *JobSubmitPlugins=lua* in *slurm.conf*(5), the controller passes each job to _job_submit.lua_, which lies beside that
file and has Slurm's interface. It runs in Lua 5.4, as *SlurmUser*, in a process of its own. *scontrol reconfigure* loads
it again, and keeps the old one if the new one does not load.

*slurm_job_submit* is called for each component of each new job, before the cluster's defaults and limits apply, and
*slurm_job_modify* for each job of a *scontrol update*. The job is refused if the call returns anything but
*slurm.SUCCESS* or nothing, raises an error, or takes more than *JobSubmitTimeout*.

The fields of its arguments are listed in _share/doc/skerry/hooks.md_. Using any other is an error that names it.

# EXAMPLES

Insist on a time limit:

```
function slurm_job_submit(job_desc, part_list, submit_uid)
    if job_desc.time_limit == slurm.NO_VAL then
        slurm.log_user("Give a time limit with --time")
        return slurm.ESLURM_INVALID_TIME_LIMIT
    end
    return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
    return slurm.SUCCESS
end
```

To try a script, put it beside a copy of _slurm.conf_ and run *skerry-up*(1) on that.

# SEE ALSO

*slurm.conf*(5), *skerry-ctld*(8), *sbatch*(1), *strigger*(1)
