#include "cluster/shell/feed.h"

enum {
    BATCH_BYTES = 512 * 1024,
    KEEP_SECONDS = 7 * 24 * 3600, /* so that a database restored from a backup can catch up */
    PRUNE_SECONDS = 60,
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
    if (now < feed->next_prune)
        return true;
    feed->next_prune = now + PRUNE_SECONDS;
    return store_prune(feed->disk, feed->after, now - KEEP_SECONDS, err);
}

bool feed_serve(struct feed *feed, int64_t now, GError **err)
{
    if (!feed->pulled || (!feed->has_token && feed->after >= store_head(feed->disk) && now <= feed->pulled_at))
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
    bus_tell(feed->link, feed->reader, VERB__FEED_BATCH, &batch);
    return prune(feed, now, err);
}
