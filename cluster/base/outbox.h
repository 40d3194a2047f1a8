/* The way into the outbox. */
#pragma once

#include "cluster/base/state.h"

/* Adds a copy of the change to the batch, saying whose map named its people. */
void outbox_add(struct core *core, const Change *change);
