/* noded's hold on the nursery, which it starts again if it has died. */
#pragma once

#include "noded/agent/agent.h"

struct spawner *spawner_new(const struct agent *agent);

/* Starts the nursery, unless it is running, so that no launch has to wait for that. */
void spawner_prepare(struct spawner *spawner);

/* The nursery stays until its last shepherd has ended. */
void spawner_free(struct spawner *spawner);

/* Has a shepherd started. orders stays the caller's, and is -1 for a transfer. */
bool spawner_spawn(struct spawner *spawner, const Launch *launch, int orders, GError **err);
