/* Asks controllers for their outboxes, and lets a query wait for the answer. So that you read your own writes, each
 * controller is sent a token before a query, and replies with the head of its outbox. The query runs once that much is
 * stored. */
#include "common/base/each.h"
#include "dbd/ingest/feed.h"

enum {
    SILENCE_MS = 3000,
    QUIET_MS = 1400, /* a controller sends a beacon each second, and answers a token at once */
    CHECK_MS = 50,
};

struct waiter {
    uint64_t token;
    uint64_t asked_at;
    uint64_t timeout;
    catch_up_done done;
    void *context;
};

bool feed_is_reachable(const struct feed *feed)
{
    const ClusterBeacon *beacon = feed->beacon.body;

    return !beacon->leaving && feed_now(feed) < feed->heard_at + SILENCE_MS;
}

void feed_pull(struct feed *feed)
{
    FeedPull pull = FEED_PULL__INIT;

    if (!feed->registered || feed->ledger.is_closed)
        return;
    if (feed->ledger.has_position)
        pull.after = &feed->ledger.position;
    if (feed->last_id)
        PB_SET(&pull, last_id, feed->last_id);
    PB_SET(&pull, epoch, feed->epoch);
    if (feed->token_met < feed->token_wanted)
        PB_SET(&pull, token, feed->token_wanted);
    feed->pulled_at = feed_now(feed);
    bus_tell(feed->feeds->server->bus, feed->controller, VERB__FEED_PULL, &pull);
}

static bool may_yet_answer(const struct feed *feed, const struct waiter *waiter, uint64_t now)
{
    return feed_is_reachable(feed) && !feed->refused && !feed->ledger.waiting_at && !feed->ledger.is_closed &&
           now < MAX(waiter->asked_at, feed->heard_at) + QUIET_MS;
}

static bool must_wait(const struct feeds *feeds, const struct waiter *waiter)
{
    const uint64_t now = uv_now(feeds->server->loop);

    if (feeds->closing || now >= waiter->asked_at + waiter->timeout)
        return false;
    EACH_VALUE (const struct feed, feed, feeds->by_name)
        if (feed->token_met < waiter->token && may_yet_answer(feed, waiter, now))
            return true;
    return false;
}

static void release(const struct feeds *feeds, const struct waiter *waiter)
{
    GPtrArray *clusters = g_ptr_array_new();

    EACH_VALUE (const struct feed, feed, feeds->by_name)
        if (feed->token_met >= waiter->token)
            g_ptr_array_add(clusters, (void *)feed->controller.cluster);
    waiter->done(waiter->context, clusters);
}

static void check_waiters(uv_timer_t *timer)
{
    feeds_release_waiters(timer->data);
}

void feeds_release_waiters(struct feeds *feeds)
{
    for (guint left = feeds->waiters.length; left > 0; left--) {
        g_autofree struct waiter *waiter = g_queue_pop_head(&feeds->waiters);

        if (must_wait(feeds, waiter))
            g_queue_push_tail(&feeds->waiters, g_steal_pointer(&waiter));
        else
            release(feeds, waiter);
    }
    if (feeds->waiters.length > 0)
        uv_timer_start(&feeds->waiter_timer, check_waiters, CHECK_MS, 0);
}

void feeds_catch_up(struct feeds *feeds, uint64_t timeout_ms, catch_up_done done, void *context)
{
    struct waiter waiter = {++feeds->last_token, uv_now(feeds->server->loop), timeout_ms, done, context};

    g_queue_push_tail(&feeds->waiters, g_memdup2(&waiter, sizeof waiter));
    EACH_VALUE (struct feed, feed, feeds->by_name) {
        bool is_asking = feed->token_met < feed->token_wanted && feed_is_reachable(feed);

        /* The answer to a pull that is on its way is followed by another, with the latest token. */
        feed->token_wanted = waiter.token;
        if (!is_asking)
            feed_pull(feed);
    }
    feeds_release_waiters(feeds);
}
