/* Makes and removes a job's temporary folders (step/folders.h). They lie in folders that only the daemon's user can
 * change. Root never looks inside them: a child that has become the user empties them. */
#pragma once

#include "noded/step/folders.h"

bool folders_create(struct step *step, GError **err);
bool folders_create_private_tmp(struct step *step, GError **err); /* and not $SCRATCH */
bool folders_remove(struct step *step, bool keep_scratch, GError **err);
