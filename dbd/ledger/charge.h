/* A charge says who pays for a segment: the user, the QOS, and the path of accounts as it was when the job ran. Sums of
 * the ledger are kept for each charge. */
#pragma once

#include "dbd/db/db.h"
#include "proto/feed.pb-c.h"

/* Borrows its strings. */
struct charge {
    int64_t id;
    const char **path; /* of accounts, from root down */
    size_t depth;
    const char *user;
    const char *partition; /* the association's, if it is for one partition only */
    const char *qos;
    const char *partition_qos;
    const char *wckey;
    double usage_factor;
    uint64_t allocation; /* or 0 */
};

struct charge charge_of(const char *cluster, const Segment *segment);

/* Queues its row, unless there is one already. */
void charge_store(db *conn, const char *cluster, const struct charge *charge, int64_t first_used);

/* A query that ends its list of columns with these is read by charge_read, into pool. */
#define CHARGE_COLUMNS \
    "charges.id, account_path, charges.user_name, association_partition, charges.qos, charges.wckey, usage_factor," \
    " partition_qos, charges.budget"
struct charge charge_read(arena *pool, const db_rows *rows, int first_column);
