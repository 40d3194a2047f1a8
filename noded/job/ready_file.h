/* A job's ready file, in the spool, says that its prolog has run on this node. It also tells pam_skerry how a login
 * joins the job. The format is in spool/ready_format.h. */
#pragma once

#include "noded/step/step.h"

bool ready_file_write(const struct step *step, GError **err);
void ready_file_remove(const struct step *step);
bool ready_file_exists(const struct step *step);
