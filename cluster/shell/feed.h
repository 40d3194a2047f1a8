/* Serves the outbox to dbd. It runs on the writer's thread, between commits. */
#pragma once

#include "cluster/store/store.h"
#include "common/bus/bus.h"

struct feed {
    store *disk;
    bus *link;
    bool pulled; /* whether dbd is waiting for an answer */
    struct address reader;
    uint64_t after;
    uint64_t token;
    bool has_token;
    int64_t pulled_at;
    int64_t gather_until; /* by the monotonic clock, like the next */
    int64_t next_prune;
};

void feed_take_pull(struct feed *feed, const struct message *pull, int64_t now);

/* When, by the monotonic clock, the pull is to be answered if nothing more is committed. INT64_MAX for never. */
int64_t feed_due(const struct feed *feed, int64_t now);

/* Answers the pull, if there is one and it is time. Everything that happened until now has been committed. */
bool feed_serve(struct feed *feed, int64_t now, GError **err);
