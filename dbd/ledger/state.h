/* How far one cluster's part of the ledger has been stored and rolled up: its row in the table feeds. */
#pragma once

#include "dbd/db/db.h"
#include "proto/cluster.pb-c.h"

#define NOT_ROLLED INT64_MIN

/* A query for the clusters whose sites have left. */
#define CLOSED_CLUSTERS "SELECT cluster FROM feeds WHERE is_closed"

struct ledger_state {
    const char *cluster;
    bool has_position; /* false until the first batch is stored */
    Position position;
    int64_t as_of;        /* the ledger is complete up to this time; or 0 */
    int64_t rolled_until; /* or NOT_ROLLED */
    uint32_t half_life;
    const char *waiting_at; /* interned: the next change is one that this release does not know, and why; or NULL */
    bool is_closed;         /* its site has left: nothing more is stored, and nothing is lacking */
};

/* Borrows the name. A cluster that has never been heard from has an empty ledger state. */
bool ledger_state_read(db *conn, const char *cluster, struct ledger_state *ledger, GError **err);

/* Queues the change to its row, which it makes if there is none. */
void ledger_state_write(db *conn, const struct ledger_state *ledger);
