/* What the bus brings for the feeds. Beacons come each second, so they also repeat whatever was lost or failed. */
#include "dbd/ingest/feeds.h"

#include "common/base/each.h"
#include "common/daemon/log.h"
#include "dbd/ingest/feed.h"
#include "dbd/ledger/rollup.h"

enum {
    LOST_PULL_MS = 1500, /* a controller holds a pull for a second at most */
};

static void free_feed(void *item)
{
    struct feed *feed = item;

    kept_clear(&feed->beacon);
    kept_clear(&feed->batch);
    kept_clear(&feed->bench.beacon);
    g_clear_pointer(&feed->bench.counters, tally_free);
    g_free(feed->bench.basis);
    g_free(feed->bench.members);
    g_free(feed);
}

struct feeds *feeds_open(struct server *server)
{
    struct feeds *all = g_new0(struct feeds, 1);

    all->server = server;
    all->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_feed);
    all->last_token = (uint64_t)g_get_real_time(); /* above any that was sent before a restart */
    uv_timer_init(server->loop, &all->share_timer);
    uv_timer_init(server->loop, &all->waiter_timer);
    all->share_timer.data = all->waiter_timer.data = all;
    return all;
}

static void free_feeds(uv_handle_t *timer)
{
    struct feeds *all = timer->data;

    g_hash_table_unref(all->by_name);
    g_free(all);
}

static void close_last_timer(uv_handle_t *timer)
{
    uv_close((uv_handle_t *)&((struct feeds *)timer->data)->waiter_timer, free_feeds);
}

void feeds_close(struct feeds *all)
{
    all->closing = true;
    feeds_release_waiters(all);
    uv_close((uv_handle_t *)&all->share_timer, close_last_timer);
}

static bool same_settings(const ClusterSettings *one, const ClusterSettings *other)
{
    if (!one || !other)
        return one == other;
    g_autoptr(GBytes) packed = pb_pack(one);
    g_autoptr(GBytes) other_packed = pb_pack(other);
    return g_bytes_equal(packed, other_packed);
}

static struct feed *feed_of(struct feeds *all, struct address controller)
{
    struct feed *feed = g_hash_table_lookup(all->by_name, controller.cluster);

    if (!feed) {
        feed = g_new0(struct feed, 1);
        feed->all = all;
        g_hash_table_insert(all->by_name, (void *)controller.cluster, feed);
    }
    if (!feed->enrolled && !feed->busy)
        feed->controller = controller;
    return g_strcmp0(feed->controller.site, controller.site) == 0 ? feed : NULL;
}

void feeds_hear_beacon(struct feeds *all, struct address controller, const ClusterBeacon *beacon)
{
    struct feed *feed = g_str_equal(controller.cluster, beacon->cluster) ? feed_of(all, controller) : NULL;

    if (!feed) {
        log_debug("ignoring a beacon for cluster %s from site %s", beacon->cluster, controller.site);
        return;
    }
    const ClusterBeacon *last = feed->beacon.body;
    bool restarted = !last || last->epoch != beacon->epoch;
    if (!restarted && !feed_is_reachable(feed))
        feeds_share_everything(all);
    if (restarted || !feed->enrolled || !same_settings(last->settings, beacon->settings))
        feed->due[CHORE_ENROL] = true;

    kept_clear(&feed->beacon);
    feed->beacon.pool = arena_new();
    feed->beacon.body = pb_copy(feed->beacon.pool, beacon);
    feed->heard_at = clock_of(feed);
    if (!feed->busy && feed->heard_at > feed->pulled_at + LOST_PULL_MS)
        feed_pull(feed);
    feed_work(feed);
    feeds_release_waiters(all);
}

void feeds_take_batch(struct feeds *all, struct message *message)
{
    struct feed *feed = g_hash_table_lookup(all->by_name, message->from.cluster);

    if (!feed || !feed->enrolled || g_strcmp0(feed->controller.site, message->from.site) != 0) {
        arena_free(message->pool);
        return;
    }
    kept_clear(&feed->batch);
    feed->batch = (struct kept){message->pool, message->body};
    feed->due[CHORE_STORE] = true;
    feed_work(feed);
}

/* While dbd itself was cut off, silence said nothing of the controllers. */
void feeds_note_reconnection(struct feeds *all)
{
    EACH_VALUE (struct feed, feed, all->by_name) {
        feed->heard_at = clock_of(feed);
        feed_pull(feed);
    }
    feeds_share_everything(all);
}

void feeds_note_edit(struct feeds *all)
{
    EACH_VALUE (struct feed, feed, all->by_name)
        feed_share_soon(feed);
}

void feeds_tick(struct feeds *all)
{
    int64_t minute = time(NULL) / 60;
    bool is_new_minute = minute != all->minute;

    all->minute = minute;
    EACH_VALUE (struct feed, feed, all->by_name) {
        feed->due[CHORE_UPKEEP] |= is_new_minute || !rollup_is_current(&feed->book);
        /* Nothing confirms that counters arrived, so a loss is made good within a minute. */
        feed->share_all |= is_new_minute;
        if (feed->usage_changed)
            feed_share_soon(feed);
        feed_work(feed);
    }
}
