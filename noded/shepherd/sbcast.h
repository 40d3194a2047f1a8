/* The node's side of sbcast. The shepherd becomes the job's user, takes one file, and exits. */
#pragma once

#include "noded/step/step.h"

void sbcast_run(struct step *step);
