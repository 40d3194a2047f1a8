/* The first start on a store that "skerry restore" has put in place, that replaces one that was lost, or
 * that an earlier release wrote. */
#pragma once

#include "cluster/core/core.h"
#include "cluster/store/store.h"
#include "common/bus/bus.h"

/* Starts a core that has been loaded. If the store is a restored one, first brings both up to date, and commits. */
bool restore_core(struct core *core, store *disk, GError **err);

/* If dbd last followed another store than this, moves the job ids past those that it knows. Returns false for a
 * pull that must go unanswered: one that was meant for a lost store, and so names too early an id. */
bool restore_ids(struct core *core, const store *disk, const FeedPull *pull);

/* Release 0.1.0 stored only the local login of an owner from another site. Finds the login there from the site's map,
 * in a core that has started. */
void restore_logins(struct core *core, const bus *link);
