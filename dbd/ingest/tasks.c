/* The database work for a feed. Each task is prepared on the loop, run on the writer in one transaction, and finished
 * on the loop. After any failure the feed registers again, and starts from what the database holds. */
#include "common/base/each.h"
#include "common/conf/dbd.h"
#include "common/daemon/log.h"
#include "common/policy/position.h"
#include "common/text/list.h"
#include "dbd/history/purge.h"
#include "dbd/history/records.h"
#include "dbd/ingest/batch.h"
#include "dbd/ingest/feed.h"
#include "dbd/ingest/registration.h"
#include "dbd/ledger/rollup.h"
#include "dbd/ledger/usage.h"
#include "dbd/policy/publisher.h"

enum {
    ENTRIES_PER_MESSAGE = 10000,
    USAGE_DELAY_MS = 50,
    /* Each cluster's counters go to every member, so a round can cost the square of their number. The next waits this
     * long for each message: two seconds at most, with 32 busy clusters. */
    PAUSE_MS_PER_MESSAGE = 2,
};

static bool prepare_registration(struct feed *feed)
{
    struct task_state *task = &feed->task;

    saved_message_clear(&task->beacon);
    task->beacon.pool = arena_new();
    task->beacon.body = pb_copy(task->beacon.pool, feed->beacon.body);
    task->controller = feed->controller;
    return true;
}

static bool register_cluster(struct feed *feed, db *conn, GError **err)
{
    struct task_state *task = &feed->task;

    g_clear_pointer(&task->counters, counters_free);
    return registration_store(conn, task->controller, task->beacon.body, time(NULL), &task->ledger, err) &&
           records_last_id(conn, task->controller.cluster, &task->last_id, err);
}

static void after_registration(struct feed *feed)
{
    log_info(feed->ledger.is_closed ? "keeping the history of cluster %s, whose site has left" : "following cluster %s",
             feed->controller.cluster);
    publisher_refresh(feed->feeds->server->publisher);
    feed->registered = true;
    feed->last_id = feed->task.last_id;
    feed->epoch = ((const ClusterBeacon *)feed->task.beacon.body)->epoch;
    feed->at_head = false;
    feed->due[TASK_MAINTAIN] = true;
    feed->token_answered = feed->token_met;
    feed->token_wanted = ++feed->feeds->last_token; /* the counters wait for the answer, so it must not be held */
    feeds_resend_all_usage(feed->feeds);
    feed_pull(feed);
}

static void after_batch(struct feed *feed, const FeedBatch *batch)
{
    uint64_t reached = feed->ledger.position.number;

    if (batch->has_token && feed->token_answered <= feed->token_met && batch->token <= feed->token_wanted) {
        feed->token_answered = batch->token;
        feed->token_head = batch->head;
    }
    if (reached >= feed->token_head)
        feed->token_met = MAX(feed->token_met, feed->token_answered);
    feed->has_backlog = reached < batch->head;
    feed->at_head |= !feed->has_backlog;
    feed->usage_changed |= batch->n_changes > 0;
    /* During a backlog, the tick of each second is often enough. */
    if (feed->usage_changed && !feed->has_backlog)
        feed_send_usage_soon(feed);
    /* Otherwise it would get the same change again at once. A beacon makes it look again. */
    if (!feed->ledger.waiting_at)
        feed_pull(feed);
    feeds_release_waiters(feed->feeds);
}

static bool changes_anything(const struct ledger_state *ledger, const FeedBatch *batch)
{
    return batch->n_changes > 0 || batch->as_of != ledger->as_of ||
           position_compare(batch->after, &ledger->position) != 0;
}

static bool prepare_batch(struct feed *feed)
{
    const FeedBatch *batch = feed->batch.body;
    bool follows = batch_follows(&feed->ledger, batch);

    if (follows && changes_anything(&feed->ledger, batch)) {
        feed->task.batch = feed->batch;
        feed->batch = (struct saved_message){0};
        return true;
    }
    if (follows)
        after_batch(feed, batch);
    saved_message_clear(&feed->batch);
    return false;
}

/* The ledger state is read again each time: an edit may have moved its watermark, and a restore its position. */
static bool read_ledger_state(struct task_state *task, db *conn, GError **err)
{
    Position expected = task->ledger.position;

    if (!ledger_state_read(conn, task->controller.cluster, &task->ledger, err))
        return false;
    return position_compare(&task->ledger.position, &expected) == 0 ||
           error_set(err, ERR__STORAGE, "the database is no longer where this daemon left it");
}

static bool store(struct feed *feed, db *conn, GError **err)
{
    struct task_state *task = &feed->task;

    db_prefer_indexes(conn);
    return read_ledger_state(task, conn, err) &&
           (task->ledger.is_closed || batch_store(conn, &task->ledger, task->controller.site, task->batch.envelope,
                                                  task->batch.body, task->counters, err));
}

static void after_store(struct feed *feed)
{
    after_batch(feed, feed->task.batch.body);
}

static bool prepare_usage(struct feed *feed)
{
    feed->task.send_all = feed->send_all;
    feed->send_all = false;
    return !feed->ledger.is_closed;
}

/* Returns whether it differs from what was there. */
static bool replace_text(char **stored, const char *text)
{
    bool differs = g_strcmp0(*stored, text) != 0;

    g_free(*stored);
    *stored = g_strdup(text);
    return differs;
}

static bool load_usage(struct feed *feed, db *conn, GError **err)
{
    struct task_state *task = &feed->task;
    arena *pool = task->usage.pool = arena_new();
    const char *basis = read_ledger_state(task, conn, err) ? usage_basis(conn, pool, &task->ledger, err) : NULL;

    if (!basis)
        return false;
    if (replace_text(&task->basis, basis) || !task->counters) {
        g_clear_pointer(&task->counters, counters_free);
        task->counters = usage_rebuild(conn, &task->ledger, err);
        task->send_all = true;
    }
    g_autoptr(db_rows) rows =
        !task->counters ? NULL
                        : db_query(conn,
                                   SQL("SELECT string_agg(name, ',' ORDER BY name) FROM clusters WHERE name = $1"
                                       " OR federation = (SELECT federation FROM clusters WHERE name = $1)",
                                       DB_TEXT(task->ledger.cluster)),
                                   err);
    if (!rows || !db_next(rows))
        return false;
    task->send_all |= replace_text(&task->members, db_text(rows, 0));
    task->usage.body = counters_take(task->counters, pool, task->send_all);
    return true;
}

static void send_counters(struct feed *feed, const UsageCounters *usage)
{
    g_autoptr(GPtrArray) members = list_split(feed->task.members);

    EACH_ITEM (const char, name, members) {
        const struct feed *member = g_hash_table_lookup(feed->feeds->by_name, name);

        if (member && member->registered && !member->ledger.is_closed)
            bus_tell(feed->feeds->server->bus, member->controller, VERB__USAGE_PUT, usage);
    }
}

static void send_usage(struct feed *feed)
{
    const UsageCounters *usage = feed->task.usage.body;
    UsageCounters part = *usage;

    for (size_t sent = 0; part.complete || sent < usage->n_entries; sent += part.n_entries, part.complete = false) {
        part.entries = usage->n_entries ? usage->entries + sent : NULL;
        part.n_entries = MIN(usage->n_entries - sent, ENTRIES_PER_MESSAGE);
        part.covers = sent + part.n_entries == usage->n_entries ? &feed->ledger.position : NULL;
        send_counters(feed, &part);
    }
}

/* A backlog is stored first: it is awaited, and may well undo the sums. */
static bool prepare_maintenance(struct feed *feed)
{
    feed->task.has_backlog = feed->has_backlog && feed_is_reachable(feed);
    return true;
}

static bool maintain(struct feed *feed, db *conn, GError **err)
{
    struct task_state *task = &feed->task;
    const ClusterSettings *settings = ((const ClusterBeacon *)task->beacon.body)->settings;
    const char *cluster = task->controller.cluster;
    int64_t now = time(NULL);
    bool is_rolled = true;

    if (!read_ledger_state(task, conn, err) ||
        (!task->has_backlog && !rollup_advance(conn, &task->ledger, &is_rolled, err)))
        return false;
    ledger_state_write(conn, &task->ledger);
    task->more_maintenance = !is_rolled;
    return usage_reset_periodically(conn, cluster, settings ? settings->usage_reset_period : NULL, now, err) &&
           purge_some(conn, cluster, &feed->feeds->server->conf->retention, now, &task->more_maintenance, err);
}

static void after_maintenance(struct feed *feed)
{
    feed->due[TASK_MAINTAIN] |= feed->task.more_maintenance;
    feed_send_usage_soon(feed);
}

static const struct {
    bool (*prepare)(struct feed *feed); /* false if there turns out to be nothing to do */
    bool (*run)(struct feed *feed, db *conn, GError **err);
    void (*finish)(struct feed *feed);
} tasks[TASK_COUNT] = {
    [TASK_REGISTER] = {prepare_registration, register_cluster, after_registration},
    [TASK_STORE] = {prepare_batch, store, after_store},
    [TASK_SEND_USAGE] = {prepare_usage, load_usage, send_usage},
    [TASK_MAINTAIN] = {prepare_maintenance, maintain, after_maintenance},
};

static bool run_task(void *context, db *conn, GError **err)
{
    struct feed *feed = context;

    return tasks[feed->task.kind].run(feed, conn, err);
}

static void note_failure(struct feed *feed, const GError *err)
{
    if (!feed->failing)
        log_error("cluster %s: %s", feed->controller.cluster, err->message);
    feed->refused = error_code(err) == ERR__DENIED;
    feed->registered = false;
    feed->due[TASK_REGISTER] = false;
}

static void finish_task(void *context, const GError *err)
{
    struct feed *feed = context;
    struct task_state *task = &feed->task;

    if (err) {
        note_failure(feed, err);
    } else {
        feed->refused = false;
        feed->ledger = task->ledger;
        tasks[task->kind].finish(feed);
    }
    feed->failing = err != NULL;
    saved_message_clear(&task->batch);
    saved_message_clear(&task->usage);
    feed->busy = false;
    feed_start_task(feed);
}

void feed_start_task(struct feed *feed)
{
    for (enum feed_task kind = 0; kind < TASK_COUNT && !feed->busy; kind++) {
        if (!feed->due[kind] || (kind != TASK_REGISTER && !feed->registered))
            continue;
        feed->due[kind] = false;
        if (tasks[kind].prepare && !tasks[kind].prepare(feed))
            continue;
        feed->busy = true;
        feed->task.kind = kind;
        db_workers_submit(feed->feeds->server->writer, (struct db_task){run_task, finish_task, feed});
    }
}

static void send_changed_usage(uv_timer_t *timer)
{
    struct feeds *feeds = timer->data;

    feeds->paused_until = uv_now(timer->loop);
    EACH_VALUE (struct feed, feed, feeds->by_name) {
        /* Counters that lack part of the outbox would set back what the controller knows of its own use. */
        if (feed->usage_changed && (feed->at_head || !feed_is_reachable(feed))) {
            feed->usage_changed = false;
            feed->due[TASK_SEND_USAGE] = true;
            feeds->paused_until += (uint64_t)g_hash_table_size(feeds->by_name) * PAUSE_MS_PER_MESSAGE;
            feed_start_task(feed);
        }
    }
}

void feed_send_usage_soon(struct feed *feed)
{
    struct feeds *feeds = feed->feeds;
    const uint64_t now = feed_now(feed);

    feed->usage_changed = true;
    if (!uv_is_active((uv_handle_t *)&feeds->usage_timer))
        uv_timer_start(&feeds->usage_timer, send_changed_usage, MAX(now + USAGE_DELAY_MS, feeds->paused_until) - now,
                       0);
}

void feeds_resend_all_usage(struct feeds *feeds)
{
    EACH_VALUE (struct feed, feed, feeds->by_name) {
        feed->send_all = true;
        feed_send_usage_soon(feed);
    }
}
