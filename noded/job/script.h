/* Runs a program for a job outside its tasks, such as Prolog or Epilog: with a clean environment, and within
 * PrologEpilogTimeout. */
#pragma once

#include "noded/step/step.h"

struct job_script {
    enum child_kind kind;
    const char *const *words;   /* ends with NULL */
    const char *output;         /* a file of the user's to append to; NULL is /dev/null */
    const char *script_context; /* for SLURM_SCRIPT_CONTEXT */
};

bool job_script_run(struct step *step, struct job_script script, GError **err);
