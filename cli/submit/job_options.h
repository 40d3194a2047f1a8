/* The options that describe a job, shared by sbatch, srun, salloc and "scontrol update job". */
#pragma once

#include "cli/option/option.h"
#include "proto/job.pb-c.h"

/* What the tables fill. It is the first member of each command's own options. */
struct job_options {
    JobSpec spec;
    const char *gpus_per_node;
    const char *gpus_per_socket;
    bool use_min_nodes;
    const char *export;
    const char *export_file;
    const char *propagate;
    bool quiet;
    unsigned verbose;
};

/* What one component of a heterogeneous job asks for. The other tables' options carry over to later components. */
extern const struct option_row job_resource_options[];

extern const struct option_row job_general_options[];
extern const struct option_row job_process_options[]; /* of commands that start processes on the nodes */
extern const struct option_row job_batch_options[];

/* Slurm's options for all three commands that are refused by name. */
#define JOB_OPTIONS_LACKING \
    "acctg-freq,container,core-spec/S,cpu-freq,delay-boot,gid,gpu-freq," \
    "mcs-label,mem-bind,network,power,prefer,profile,reboot,spread-job,thread-spec,uid"

/* Settles what depends on several options, or on where the command runs. Returns a copy of the spec, in pool. */
JobSpec *job_options_finish(struct job_options *options, char **arguments, arena *pool, GError **err);

/* Sets a field as sbatch's option of that whole name would: ("time", "1-0"). Borrows value, which is NULL for a
 * flag. The error gives only the reason. */
bool job_option_set(JobSpec *spec, const char *name, const char *value, arena *pool, GError **err);
