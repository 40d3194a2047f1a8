/* The fork server: the first skerry-step process. It loads the configuration once and forks a shepherd for each launch,
 * which is far cheaper than starting a program. Unlike a fork of noded, it has never held the bus's login. */
#pragma once

#include "noded/machine/machine.h"

/* Returns when noded has gone and the last shepherd has ended. */
bool forkserver_run(const struct machine *machine, const struct spool *spool, GError **err);
