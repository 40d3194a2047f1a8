/* srun's command line. */
#pragma once

#include "cli/submit/job_options.h"
#include "common/conf/launch.h"

#define SRUN_MPI_TYPES "none,pmi2,pmix"

/* Those of one component. What concerns the whole step is read from the last, to which it carries over. */
struct srun_options {
    struct job_options job;
    char **command;
    const char *job_id;
    const char *het_groups;
    const char *cpu_bind;
    const char *mpi;
    const char *kill_on_bad_exit;
    const char *x11;
    const char *prolog;
    const char *epilog;
    const char *task_prolog;
    const char *task_epilog;
    const char *first_node;
    uint32_t wait_seconds;
    uint32_t seconds_after_first_exit;
    bool exact;
    bool overlap;
    bool interactive;
    bool label;
    bool unbuffered;
    bool multi_prog;
    bool pty;
    bool preserve_environment;
    bool disable_status;
    bool quit_on_interrupt;
    bool test_only;
};

struct srun_line {
    struct srun_options *components; /* in pool */
    size_t count;
    const struct srun_options *whole; /* the last of them */
    const struct launch_conf *site;   /* set by srun_options_complete */
};

bool srun_options_read(char **arguments, struct srun_line *line, arena *pool, GError **err);

/* Fills in, from slurm.conf, what the user has not said. Borrows site. */
void srun_options_complete(struct srun_line *line, const struct launch_conf *site);
