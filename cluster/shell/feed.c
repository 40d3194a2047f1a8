#include "cluster/shell/feed.h"

enum {
    BATCH_BYTES = 512 * 1024,
    KEEP_SECONDS = 7 * 24 * 3600, /* so that a database restored from a backup can catch up */
    PRUNE_SECONDS = 2,
    /* Changes gather for this long, so that dbd commits many at once. A query does not wait: its pull has a token. */
    GATHER_MICROSECONDS = 100 * 1000,
};

void feed_take_pull(struct feed *feed, const struct message *pull, int64_t now)
{
    const FeedPull *body = pull->body;
    bool ours = body->after && body->after->incarnation == store_incarnation(feed->disk);
    feed->pulled = true;
    feed->reader = pull->from;
    feed->after = ours ? body->after->number : 0;
    feed->token = body->token;
    feed->has_token = body->has_token;
    feed->pulled_at = now;
}

static bool prune(struct feed *feed, int64_t now, GError **err)
{
    if (g_get_monotonic_time() < feed->next_prune)
        return true;
    feed->next_prune = g_get_monotonic_time() + (int64_t)PRUNE_SECONDS * G_USEC_PER_SEC;
    return store_prune(feed->disk, feed->after, now - KEEP_SECONDS, err);
}

int64_t feed_due(const struct feed *feed, int64_t now)
{
    if (!feed->pulled)
        return INT64_MAX;
    if (feed->has_token || now != feed->pulled_at)
        return 0;
    return feed->after < store_head(feed->disk) ? feed->gather_until : INT64_MAX;
}

bool feed_serve(struct feed *feed, int64_t now, GError **err)
{
    if (feed_due(feed, now) > g_get_monotonic_time())
        return true;
    feed->pulled = false;

    g_autoptr(arena) pool = arena_new();
    FeedBatch batch = FEED_BATCH__INIT;
    batch.after = PB_NEW(pool, position);
    batch.after->incarnation = store_incarnation(feed->disk);
    batch.after->number = feed->after;
    batch.head = store_head(feed->disk);
    batch.as_of = now;
    if (feed->has_token)
        PB_SET(&batch, token, feed->token);
    if (!store_read_changes(feed->disk, &batch, BATCH_BYTES, pool, err))
        return false;
    if (batch.after->number > feed->after)
        PB_SET(&batch, skips, true);
    bool has_caught_up = batch.after->number + batch.n_changes >= batch.head;
    feed->gather_until = has_caught_up ? g_get_monotonic_time() + GATHER_MICROSECONDS : 0;
    bus_tell(feed->link, feed->reader, VERB__FEED_BATCH, &batch);
    return prune(feed, now, err);
}
