/* Decayed usage, worked out from the ledger. */
#pragma once

#include "dbd/db/db.h"
#include "proto/policy.pb-c.h"

/* A cluster's use up to a time, now or past, under its present half-life: an entry, whose rates are zero, for each
 * association and QOS that has any. In pool. Call it in a transaction that sees one snapshot. */
UsageCounters *usage_at(db *link, arena *pool, const char *cluster, int64_t when, GError **err);

/* Whose use a reset forgets: a QOS's; an account's, with all that was beneath it; or a user's in an account, in
 * the association for one partition or, without one, in the association that has none. */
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
bool usage_reset(db *link, const struct ledger_reset *reset, GError **err);
