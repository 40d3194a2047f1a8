/* From sbatch's command line, the environment and the script, to a submission. */
#pragma once

#include "cli/submit/components.h"
#include "cli/submit/script.h"
#include "common/conf/conf.h"

struct sbatch_options {
    struct job_options job;
    const char *wrap;
    struct login_environment {
        bool is_wanted;
        uint32_t seconds; /* 0 if not given */
    } login;
    const char *wait_all_nodes;
    bool parsable;
    bool wait;
    bool test_only;
    bool ignore_pbs;
};

struct sbatch {
    arena *pool;
    char **arguments;
    bool is_embedded; /* in a program that is not ours: standard input is not the script, and there is no --help */

    /* Set by batch_read, in pool. */
    struct option_syntax syntax;
    struct components *components;
    char **command;
    struct script script;
    struct sbatch_options options; /* the last component's, to which all but the resources carry over */
    Submission *submission;        /* which lacks the payload until batch_finish */
    Payload *payload;
};

/* Returns 0, or with err set, the exit status that sbatch has for that fault. */
int batch_read(struct sbatch *sbatch, GError **err);

/* Adds what slurm.conf decides. That file is not needed to find fault with a command line. */
void batch_finish(struct sbatch *sbatch, const struct conf *conf);
