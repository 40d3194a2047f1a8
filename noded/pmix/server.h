/* Runs OpenPMIx's server for the ranks on this node, and passes fences and aborts on to the shepherd. */
#pragma once

#include "common/base/error.h"

/* Reads the step's layout from the shepherd, and serves until the shepherd hangs up. Call it once in a process. */
bool server_run(GError **err);
