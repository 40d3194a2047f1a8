/* Asks controllers for their outboxes, and lets a query wait for the answer. So that you read your own writes, each
 * controller is sent a token before a query, and replies with the head of its outbox. The query runs once that much is
 * stored. */
#include "common/base/each.h"
#include "dbd/ingest/feed.h"

enum {
    SILENCE_MS = 3000,
    QUIET_MS = 1400, /* a controller sends a beacon each second, and answers a token at once */
    REVIEW_MS = 50,
};

struct waiter {
    uint64_t token;
    uint64_t asked_at;
    uint64_t patience;
    catch_up_done done;
    void *context;
};

bool feed_is_reachable(const struct feed *feed)
{
    const ClusterBeacon *beacon = feed->beacon.body;

    return !beacon->leaving && clock_of(feed) < feed->heard_at + SILENCE_MS;
}

void feed_pull(struct feed *feed)
{
    FeedPull pull = FEED_PULL__INIT;

    if (!feed->enrolled)
        return;
    if (feed->book.has_position)
        pull.after = &feed->book.position;
    if (feed->last_id)
        PB_SET(&pull, last_id, feed->last_id);
    if (feed->token_met < feed->token_wanted)
        PB_SET(&pull, token, feed->token_wanted);
    feed->pulled_at = clock_of(feed);
    bus_tell(feed->all->server->bus, feed->controller, VERB__FEED_PULL, &pull);
}

static bool may_yet_answer(const struct feed *feed, const struct waiter *waiter, uint64_t now)
{
    return feed_is_reachable(feed) && !feed->refused && now < MAX(waiter->asked_at, feed->heard_at) + QUIET_MS;
}

static bool must_wait(const struct feeds *all, const struct waiter *waiter)
{
    const uint64_t now = uv_now(all->server->loop);

    if (all->closing || now >= waiter->asked_at + waiter->patience)
        return false;
    EACH_VALUE (const struct feed, feed, all->by_name)
        if (feed->token_met < waiter->token && may_yet_answer(feed, waiter, now))
            return true;
    return false;
}

static void release(const struct feeds *all, const struct waiter *waiter)
{
    GPtrArray *clusters = g_ptr_array_new();

    EACH_VALUE (const struct feed, feed, all->by_name)
        if (feed->token_met >= waiter->token)
            g_ptr_array_add(clusters, (void *)feed->controller.cluster);
    waiter->done(waiter->context, clusters);
}

static void review(uv_timer_t *timer)
{
    feeds_release_waiters(timer->data);
}

void feeds_release_waiters(struct feeds *all)
{
    for (guint left = all->waiters.length; left > 0; left--) {
        g_autofree struct waiter *waiter = g_queue_pop_head(&all->waiters);

        if (must_wait(all, waiter))
            g_queue_push_tail(&all->waiters, g_steal_pointer(&waiter));
        else
            release(all, waiter);
    }
    if (all->waiters.length > 0)
        uv_timer_start(&all->waiter_timer, review, REVIEW_MS, 0);
}

void feeds_catch_up(struct feeds *all, uint64_t patience_ms, catch_up_done done, void *context)
{
    struct waiter waiter = {++all->last_token, uv_now(all->server->loop), patience_ms, done, context};

    g_queue_push_tail(&all->waiters, g_memdup2(&waiter, sizeof waiter));
    EACH_VALUE (struct feed, feed, all->by_name) {
        bool is_asking = feed->token_met < feed->token_wanted && feed_is_reachable(feed);

        /* The answer to a pull that is on its way is followed by another, with the latest token. */
        feed->token_wanted = waiter.token;
        if (!is_asking)
            feed_pull(feed);
    }
    feeds_release_waiters(all);
}
