/* Reading your own writes: before a query, each controller is asked for its head with a token, and the query waits
 * until that much is stored. */
#include "common/base/each.h"
#include "dbd/ingest/feed.h"

enum {
    PATIENCE_MS = 5000
};

struct waiter {
    uint64_t token;
    uint64_t deadline;
    catch_up_done done;
    void *context;
};

static bool must_wait(const struct feeds *all, const struct waiter *waiter)
{
    if (all->closing || uv_now(all->server->loop) >= waiter->deadline)
        return false;
    EACH_VALUE (const struct feed, feed, all->by_name)
        if (feed->token_met < waiter->token && feed_is_reachable(feed) && !feed->refused)
            return true;
    return false;
}

void feeds_release_waiters(struct feeds *all)
{
    while (all->waiters.head && !must_wait(all, all->waiters.head->data)) {
        g_autofree struct waiter *waiter = g_queue_pop_head(&all->waiters);
        GPtrArray *clusters = g_ptr_array_new();

        EACH_VALUE (const struct feed, feed, all->by_name)
            if (feed->token_met >= waiter->token)
                g_ptr_array_add(clusters, (void *)feed->controller.cluster);
        waiter->done(waiter->context, clusters);
    }
}

void feeds_catch_up(struct feeds *all, catch_up_done done, void *context)
{
    struct waiter waiter = {++all->last_token, uv_now(all->server->loop) + PATIENCE_MS, done, context};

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
