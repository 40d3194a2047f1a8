/* Resets of usage. They are rows of the ledger, so that counters can be rebuilt for a date before or after one. */
#pragma once

#include "dbd/db/db.h"

/* Whose use a reset forgets: a QOS's; an account's, with all that was beneath it; or a user's in an account, in
 * the association for one partition or, without one, in the association that has none. With neither a QOS nor an
 * account, it begins a new period for the whole cluster. */
struct ledger_reset {
    const char *cluster;
    const char *qos;
    const char *account;
    const char *user;
    const char *partition;
    const char *actor;
    int64_t at;
};

/* Adds a row to the ledger, in the writer's transaction. Fairshare and limits count only later use, in the accounts
 * above as well. Reports do not change. The controllers are told once it has committed. */
bool usage_reset(db *conn, const struct ledger_reset *reset, GError **err);

/* Adds a reset for each period ("DAILY" to "YEARLY", by the local calendar) that has begun since the last call for this
 * cluster. Any other period, or NULL, adds none. */
bool usage_reset_periodically(db *conn, const char *cluster, const char *period, int64_t now, GError **err);
