/* Handles the controllers' beacons and batches. A beacon comes each second, and also retries whatever was lost or
 * failed. */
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

    saved_message_clear(&feed->beacon);
    saved_message_clear(&feed->batch);
    saved_message_clear(&feed->task.beacon);
    g_clear_pointer(&feed->task.counters, counters_free);
    g_free(feed->task.basis);
    g_free(feed->task.members);
    g_free(feed);
}

struct feeds *feeds_open(struct server *server)
{
    struct feeds *feeds = g_new0(struct feeds, 1);

    feeds->server = server;
    feeds->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_feed);
    feeds->last_token = (uint64_t)g_get_real_time(); /* above any that was sent before a restart */
    uv_timer_init(server->loop, &feeds->usage_timer);
    uv_timer_init(server->loop, &feeds->waiter_timer);
    feeds->usage_timer.data = feeds->waiter_timer.data = feeds;
    return feeds;
}

static void free_feeds(uv_handle_t *timer)
{
    struct feeds *feeds = timer->data;

    g_hash_table_unref(feeds->by_name);
    g_free(feeds);
}

static void close_last_timer(uv_handle_t *timer)
{
    uv_close((uv_handle_t *)&((struct feeds *)timer->data)->waiter_timer, free_feeds);
}

void feeds_close(struct feeds *feeds)
{
    feeds->closing = true;
    feeds_release_waiters(feeds);
    uv_close((uv_handle_t *)&feeds->usage_timer, close_last_timer);
}

static bool same_settings(const ClusterSettings *one, const ClusterSettings *other)
{
    if (!one || !other)
        return one == other;
    g_autoptr(GBytes) packed = pb_pack(one);
    g_autoptr(GBytes) other_packed = pb_pack(other);
    return g_bytes_equal(packed, other_packed);
}

static struct feed *feed_of(struct feeds *feeds, struct address controller)
{
    struct feed *feed = g_hash_table_lookup(feeds->by_name, controller.cluster);

    if (!feed) {
        feed = g_new0(struct feed, 1);
        feed->feeds = feeds;
        g_hash_table_insert(feeds->by_name, (void *)controller.cluster, feed);
    }
    if (!feed->registered && !feed->busy)
        feed->controller = controller;
    return g_strcmp0(feed->controller.site, controller.site) == 0 ? feed : NULL;
}

void feeds_receive_beacon(struct feeds *feeds, struct address controller, const ClusterBeacon *beacon)
{
    struct feed *feed = g_str_equal(controller.cluster, beacon->cluster) ? feed_of(feeds, controller) : NULL;

    if (!feed) {
        log_debug("ignoring a beacon for cluster %s from site %s", beacon->cluster, controller.site);
        return;
    }
    const ClusterBeacon *last = feed->beacon.body;
    bool restarted = !last || last->epoch != beacon->epoch;
    if (!restarted && !feed_is_reachable(feed))
        feeds_resend_all_usage(feeds);
    if (restarted || !feed->registered || !same_settings(last->settings, beacon->settings))
        feed->due[TASK_REGISTER] = true;

    saved_message_clear(&feed->beacon);
    feed->beacon.pool = arena_new();
    feed->beacon.body = pb_copy(feed->beacon.pool, beacon);
    feed->heard_at = feed_now(feed);
    if (!feed->busy && feed->heard_at > feed->pulled_at + LOST_PULL_MS)
        feed_pull(feed);
    feed_start_task(feed);
    feeds_release_waiters(feeds);
}

void feeds_receive_batch(struct feeds *feeds, struct message *message)
{
    struct feed *feed = g_hash_table_lookup(feeds->by_name, message->from.cluster);

    if (!feed || !feed->registered || g_strcmp0(feed->controller.site, message->from.site) != 0) {
        arena_free(message->pool);
        return;
    }
    saved_message_clear(&feed->batch);
    feed->batch = (struct saved_message){message->pool, message->body, message->envelope};
    feed->due[TASK_STORE] = true;
    feed_start_task(feed);
}

const struct address *feeds_find_controller(const struct feeds *feeds, const char *site)
{
    const struct feed *latest = NULL;

    EACH_VALUE (const struct feed, feed, feeds->by_name)
        if (g_strcmp0(feed->controller.site, site) == 0 && feed_is_reachable(feed) &&
            (!latest || feed->heard_at > latest->heard_at))
            latest = feed;
    return latest ? &latest->controller : NULL;
}

/* While dbd itself was cut off, silence said nothing of the controllers. */
void feeds_note_reconnection(struct feeds *feeds)
{
    EACH_VALUE (struct feed, feed, feeds->by_name) {
        feed->heard_at = feed_now(feed);
        feed_pull(feed);
    }
    feeds_resend_all_usage(feeds);
}

void feeds_note_edit(struct feeds *feeds)
{
    EACH_VALUE (struct feed, feed, feeds->by_name)
        feed_send_usage_soon(feed);
}

void feeds_note_departure(struct feeds *feeds, const char *site)
{
    EACH_VALUE (struct feed, feed, feeds->by_name) {
        feed->due[TASK_REGISTER] |= g_strcmp0(feed->controller.site, site) == 0;
        feed_start_task(feed);
    }
}

void feeds_tick(struct feeds *feeds)
{
    int64_t minute = time(NULL) / 60;
    bool is_new_minute = minute != feeds->minute;

    feeds->minute = minute;
    EACH_VALUE (struct feed, feed, feeds->by_name) {
        feed->due[TASK_MAINTAIN] |= is_new_minute || !rollup_is_current(&feed->ledger);
        /* Nothing confirms that counters arrived, so a loss is made good within a minute. */
        feed->send_all |= is_new_minute;
        if (feed->usage_changed)
            feed_send_usage_soon(feed);
        feed_start_task(feed);
    }
}
