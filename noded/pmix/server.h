/* Hosts OpenPMIx's server, and passes what it cannot settle on this node to the shepherd. */
#pragma once

#include "common/base/error.h"
#include "proto/pmix.pb-c.h"

/* Returns when the shepherd has hung up. Once in a process. */
bool server_run(const PmixWorld *world, GError **err);
