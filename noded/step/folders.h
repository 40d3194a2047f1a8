/* Where a job's temporary folders are: $SCRATCH, and those behind its private /tmp and /var/tmp. job/folders.h makes
 * and removes them. */
#pragma once

#include "common/job/variables.h"
#include "noded/machine/private_tmp.h"
#include "noded/step/step.h"

/* In the step's pool. NULL if the job has none. */
const char *folders_scratch(const struct step *step);

/* The folders to mount over /tmp and /var/tmp, in the step's pool. False if the job has none. */
bool folders_private_tmp(const struct step *step, const char *sources[PRIVATE_TMP_FOLDERS]);

/* In a child that is still root: mounts them, if the job has them. */
bool folders_enter(const struct step *step, GError **err);

/* Sets SCRATCH and USERWORK, and adds savefile and cleanup to PATH. */
void folders_add_variables(variables *environment, const struct step *step);
