/* The folders that a job has for as long as it runs: $SCRATCH, and those behind its private /tmp and /var/tmp.
 * They lie in folders that only the daemon's user can change. Root makes and removes them, and never looks inside. */
#pragma once

#include "common/job/variables.h"
#include "noded/machine/private_tmp.h"
#include "noded/step/step.h"

bool folders_create(struct step *step, GError **err);
bool folders_create_private_tmp(struct step *step, GError **err); /* and not $SCRATCH */
bool folders_remove(struct step *step, bool keep_scratch, GError **err);

/* In a child that is still root: takes the private /tmp and /var/tmp, if the job has them. */
bool folders_enter(const struct step *step, GError **err);

/* Their sources, in the step's pool. False if the job has none. */
bool folders_private_tmp(const struct step *step, const char *sources[PRIVATE_TMP_FOLDERS]);

/* In the step's pool. NULL if the job has none. */
const char *folders_scratch(const struct step *step);

void folders_add_variables(variables *environment, const struct step *step);
