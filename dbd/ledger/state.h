/* How far one cluster's part of the ledger reaches: its row in the table feeds. */
#pragma once

#include "dbd/db/db.h"
#include "proto/cluster.pb-c.h"

#define NOT_ROLLED INT64_MIN

struct book {
    const char *cluster;
    bool has_position; /* false until the first batch is stored */
    Position position;
    int64_t as_of;        /* the cluster's last word, or 0 */
    int64_t rolled_until; /* or NOT_ROLLED */
    uint32_t half_life;
};

/* Borrows the name. A cluster that has never been heard from has an empty book. */
bool book_read(db *link, const char *cluster, struct book *book, GError **err);

/* Queues the change to its row, which it makes if there is none. */
void book_write(db *link, const struct book *book);
