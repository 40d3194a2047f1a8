/* A program that runs for a job outside its tasks, with a clean environment and within PrologEpilogTimeout. */
#pragma once

#include "noded/step/step.h"

struct errand {
    enum child_standing standing;
    const char *const *words;   /* ends with NULL */
    const char *output;         /* a file of the user's to append to; NULL is /dev/null */
    const char *script_context; /* for SLURM_SCRIPT_CONTEXT */
};

bool errand_run(struct step *step, struct errand errand, GError **err);
