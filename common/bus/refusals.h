/* Why the messages of each peer are being refused whole, before they are read: for its key, its clock or a cluster that
 * is not its own. Safe on any thread. */
#pragma once

#include "common/base/arena.h"
#include "common/bus/address.h"

typedef struct refusals refusals;

refusals *refusals_new(void);
void refusals_free(refusals *recent);

/* from's site must be a peer. With no reason, its message was accepted. The names are borrowed. */
void refusals_note(refusals *recent, struct address from, const char *reason);

/* In pool. NULL unless a daemon there was refused in the last few seconds, and has not been accepted since. */
const char *refusals_find(refusals *recent, arena *pool, const char *site);
