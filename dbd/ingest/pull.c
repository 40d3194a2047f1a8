/* Reading your own writes: before a query, each controller is asked for its head with a token, and the query waits
 * until that much is stored. */
#include "common/base/each.h"
#include "dbd/ingest/feed.h"

enum {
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
