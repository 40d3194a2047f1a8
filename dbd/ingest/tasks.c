/* The writer's work for a feed. Each chore is set out on the loop, run in one transaction, and followed up on the
 * loop. After any failure the feed starts afresh from what the database holds. */
#include "common/base/each.h"
#include "common/daemon/log.h"
#include "common/policy/position.h"
#include "common/text/list.h"
#include "dbd/history/records.h"
#include "dbd/ingest/batch.h"
#include "dbd/ingest/feed.h"
#include "dbd/ingest/registration.h"
#include "dbd/ledger/rollup.h"
#include "dbd/ledger/usage.h"
#include "dbd/policy/publisher.h"
#include "dbd/server/conf.h"

enum {
    ENTRIES_PER_MESSAGE = 10000,
    SHARE_DELAY_MS = 50,
    /* Each cluster's counters go to every member, so a round can cost the square of their number. The next waits this
     * long for each message: two seconds at most, with 32 busy clusters. */
    REST_MS_PER_MESSAGE = 2,
};

static bool set_out_enrolment(struct feed *feed)
{
    struct workbench *bench = &feed->bench;

    kept_clear(&bench->beacon);
    bench->beacon.pool = arena_new();
    bench->beacon.body = pb_copy(bench->beacon.pool, feed->beacon.body);
    bench->controller = feed->controller;
    return true;
}

static bool enrol(struct feed *feed, db *link, GError **err)
{
    struct workbench *bench = &feed->bench;

    g_clear_pointer(&bench->counters, tally_free);
    return enrol_cluster(link, bench->controller, bench->beacon.body, time(NULL), &bench->book, err) &&
           records_last_id(link, bench->beacon.body, &bench->last_id, err);
}

static void after_enrolment(struct feed *feed)
{
    log_info("following cluster %s", feed->controller.cluster);
    publisher_refresh(feed->all->server->publisher);
    feed->enrolled = true;
    feed->last_id = feed->bench.last_id;
    feed->at_head = false;
    feed->due[CHORE_UPKEEP] = true;
    feed->token_answered = feed->token_met;
    feed->token_wanted = ++feed->all->last_token; /* the counters wait for the answer, so it must not be held */
    feeds_share_everything(feed->all);
    feed_pull(feed);
}

static void after_batch(struct feed *feed, const FeedBatch *batch)
{
    uint64_t reached = feed->book.position.number;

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
        feed_share_soon(feed);
    feed_pull(feed);
    feeds_release_waiters(feed->all);
}

static bool has_news(const struct book *book, const FeedBatch *batch)
{
    return batch->n_changes > 0 || batch->as_of != book->as_of || position_compare(batch->after, &book->position) != 0;
}

static bool set_out_batch(struct feed *feed)
{
    const FeedBatch *batch = feed->batch.body;
    bool follows = batch_follows(&feed->book, batch);

    if (follows && has_news(&feed->book, batch)) {
        feed->bench.batch = feed->batch;
        feed->batch = (struct kept){0};
        return true;
    }
    if (follows)
        after_batch(feed, batch);
    kept_clear(&feed->batch);
    return false;
}

/* The book is read again each time: an edit may have moved its watermark, and a restore its position. */
static bool read_book(struct workbench *bench, db *link, GError **err)
{
    Position expected = bench->book.position;

    if (!book_read(link, bench->controller.cluster, &bench->book, err))
        return false;
    return position_compare(&bench->book.position, &expected) == 0 ||
           error_set(err, ERR__STORAGE, "the database is no longer where this daemon left it");
}

static bool store(struct feed *feed, db *link, GError **err)
{
    struct workbench *bench = &feed->bench;

    db_prefer_indexes(link);
    return read_book(bench, link, err) && batch_store(link, &bench->book, bench->batch.body, bench->counters, err);
}

static void after_store(struct feed *feed)
{
    after_batch(feed, feed->bench.batch.body);
}

static bool set_out_share(struct feed *feed)
{
    feed->bench.share_all = feed->share_all;
    feed->share_all = false;
    return true;
}

/* Returns whether it differs from what was there. */
static bool replace_text(char **stored, const char *text)
{
    bool differs = g_strcmp0(*stored, text) != 0;

    g_free(*stored);
    *stored = g_strdup(text);
    return differs;
}

static bool share(struct feed *feed, db *link, GError **err)
{
    struct workbench *bench = &feed->bench;
    arena *pool = bench->usage.pool = arena_new();
    const char *basis = read_book(bench, link, err) ? usage_basis(link, pool, &bench->book, err) : NULL;

    if (!basis)
        return false;
    if (replace_text(&bench->basis, basis) || !bench->counters) {
        g_clear_pointer(&bench->counters, tally_free);
        bench->counters = usage_rebuild(link, &bench->book, err);
        bench->share_all = true;
    }
    g_autoptr(db_rows) rows =
        !bench->counters ? NULL
                         : db_query(link,
                                    SQL("SELECT string_agg(name, ',' ORDER BY name) FROM clusters WHERE name = $1"
                                        " OR federation = (SELECT federation FROM clusters WHERE name = $1)",
                                        DB_TEXT(bench->book.cluster)),
                                    err);
    if (!rows || !db_next(rows))
        return false;
    bench->share_all |= replace_text(&bench->members, db_text(rows, 0));
    bench->usage.body = tally_take(bench->counters, pool, bench->share_all);
    return true;
}

static void send_counters(struct feed *feed, const UsageCounters *usage)
{
    g_autoptr(GPtrArray) members = list_split(feed->bench.members);

    EACH_ITEM (const char, name, members) {
        const struct feed *member = g_hash_table_lookup(feed->all->by_name, name);

        if (member && member->enrolled)
            bus_tell(feed->all->server->bus, member->controller, VERB__USAGE_PUT, usage);
    }
}

static void after_share(struct feed *feed)
{
    const UsageCounters *usage = feed->bench.usage.body;
    UsageCounters part = *usage;

    for (size_t sent = 0; part.complete || sent < usage->n_entries; sent += part.n_entries, part.complete = false) {
        part.entries = usage->n_entries ? usage->entries + sent : NULL;
        part.n_entries = MIN(usage->n_entries - sent, ENTRIES_PER_MESSAGE);
        part.covers = sent + part.n_entries == usage->n_entries ? &feed->book.position : NULL;
        send_counters(feed, &part);
    }
}

/* A backlog is stored first: it is awaited, and may well undo the sums. */
static bool set_out_upkeep(struct feed *feed)
{
    feed->bench.has_backlog = feed->has_backlog && feed_is_reachable(feed);
    return true;
}

static bool upkeep(struct feed *feed, db *link, GError **err)
{
    struct workbench *bench = &feed->bench;
    const ClusterSettings *settings = ((const ClusterBeacon *)bench->beacon.body)->settings;
    const char *cluster = bench->controller.cluster;
    int64_t now = time(NULL);
    bool is_rolled = true;

    if (!read_book(bench, link, err) || (!bench->has_backlog && !rollup_advance(link, &bench->book, &is_rolled, err)))
        return false;
    book_write(link, &bench->book);
    bench->more_upkeep = !is_rolled;
    return usage_reset_periodically(link, cluster, settings ? settings->usage_reset_period : NULL, now, err) &&
           purge_some(link, cluster, &feed->all->server->conf->retention, now, &bench->more_upkeep, err);
}

static void after_upkeep(struct feed *feed)
{
    feed->due[CHORE_UPKEEP] |= feed->bench.more_upkeep;
    feed_share_soon(feed);
}

static const struct {
    bool (*set_out)(struct feed *feed); /* false if there turns out to be nothing to do */
    bool (*run)(struct feed *feed, db *link, GError **err);
    void (*follow_up)(struct feed *feed);
} chores[CHORE_COUNT] = {
    [CHORE_ENROL] = {set_out_enrolment, enrol, after_enrolment},
    [CHORE_STORE] = {set_out_batch, store, after_store},
    [CHORE_SHARE] = {set_out_share, share, after_share},
    [CHORE_UPKEEP] = {set_out_upkeep, upkeep, after_upkeep},
};

static bool run_chore(void *context, db *link, GError **err)
{
    struct feed *feed = context;

    return chores[feed->bench.chore].run(feed, link, err);
}

static void note_failure(struct feed *feed, const GError *err)
{
    if (!feed->failing)
        log_error("cluster %s: %s", feed->controller.cluster, err->message);
    feed->refused = error_code(err) == ERR__DENIED;
    feed->enrolled = false;
    feed->due[CHORE_ENROL] = false;
}

static void finish_chore(void *context, const GError *err)
{
    struct feed *feed = context;
    struct workbench *bench = &feed->bench;

    if (err) {
        note_failure(feed, err);
    } else {
        feed->refused = false;
        feed->book = bench->book;
        chores[bench->chore].follow_up(feed);
    }
    feed->failing = err != NULL;
    kept_clear(&bench->batch);
    kept_clear(&bench->usage);
    feed->busy = false;
    feed_work(feed);
}

void feed_work(struct feed *feed)
{
    for (enum chore chore = 0; chore < CHORE_COUNT && !feed->busy; chore++) {
        if (!feed->due[chore] || (chore != CHORE_ENROL && !feed->enrolled))
            continue;
        feed->due[chore] = false;
        if (chores[chore].set_out && !chores[chore].set_out(feed))
            continue;
        feed->busy = true;
        feed->bench.chore = chore;
        lane_submit(feed->all->server->writer, (struct task){run_chore, finish_chore, feed});
    }
}

static void share_changes(uv_timer_t *timer)
{
    struct feeds *all = timer->data;

    all->rests_until = uv_now(timer->loop);
    EACH_VALUE (struct feed, feed, all->by_name) {
        /* Counters that lack part of the outbox would set back what the controller knows of its own use. */
        if (feed->usage_changed && (feed->at_head || !feed_is_reachable(feed))) {
            feed->usage_changed = false;
            feed->due[CHORE_SHARE] = true;
            all->rests_until += (uint64_t)g_hash_table_size(all->by_name) * REST_MS_PER_MESSAGE;
            feed_work(feed);
        }
    }
}

void feed_share_soon(struct feed *feed)
{
    struct feeds *all = feed->all;
    const uint64_t now = clock_of(feed);

    feed->usage_changed = true;
    if (!uv_is_active((uv_handle_t *)&all->share_timer))
        uv_timer_start(&all->share_timer, share_changes, MAX(now + SHARE_DELAY_MS, all->rests_until) - now, 0);
}

void feeds_share_everything(struct feeds *all)
{
    EACH_VALUE (struct feed, feed, all->by_name) {
        feed->share_all = true;
        feed_share_soon(feed);
    }
}
