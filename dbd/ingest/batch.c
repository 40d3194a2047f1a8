/* A short job changes several times within one batch, so only the last change with each key is written. */
#include "dbd/ingest/batch.h"

#include <inttypes.h>

#include "common/base/each.h"
#include "common/base/envelope.h"
#include "common/daemon/log.h"
#include "common/policy/named_by.h"
#include "common/policy/position.h"
#include "dbd/history/audit.h"
#include "dbd/history/records.h"
#include "dbd/ledger/reservation_periods.h"
#include "dbd/ledger/rollup.h"
#include "dbd/ledger/segments.h"
#include "dbd/policy/people_map.h"

static bool same_incarnation(const struct ledger_state *ledger, const FeedBatch *batch)
{
    return ledger->has_position && batch->after->incarnation == ledger->position.incarnation;
}

/* A batch that merely lies ahead answers a pull from before the database was restored: to take it would lose what
 * comes between. */
bool batch_follows(const struct ledger_state *ledger, const FeedBatch *batch)
{
    const uint64_t next = same_incarnation(ledger, batch) ? ledger->position.number : 0;

    if (ledger->has_position && position_compare(batch->after, &ledger->position) < 0)
        return false;
    return batch->after->number == next || batch->skips;
}

static char *run_key(arena *pool, char kind, uint64_t serial, uint32_t run, uint32_t component, uint32_t index)
{
    return arena_printf(pool, "%c %" PRIu64 " %u %u %u", kind, serial, run, component, index);
}

/* NULL if it is empty. */
static char *key_of(arena *pool, const Change *change)
{
    const JobView *job = change->job;
    const StepView *step = change->step;
    const Segment *segment = change->segment;

    if (job)
        return run_key(pool, 'j', job->serial, job->run, job->component, 0);
    if (step)
        return run_key(pool, 's', step->serial, step->run, step->component, step->id);
    if (segment)
        return run_key(pool, 'u', segment->serial, segment->run, segment->component, segment->index);
    if (change->outage)
        return arena_printf(pool, "o %" PRId64 " %s", change->outage->start_time, change->outage->node);
    if (change->reservation_period)
        return arena_printf(pool, "t %" PRId64 " %u", change->reservation_period->start_time,
                            change->reservation_period->id);
    if (change->audit)
        return arena_printf(pool, "a %" PRIu64, change->audit->serial);
    return NULL;
}

static const char *describe_unknown(const Envelope *envelope, uint64_t number, GError **unknown)
{
    envelope_name_sender(envelope, unknown);
    g_autofree char *text = g_strdup_printf("change %" PRIu64 ": %s", number, (*unknown)->message);
    return g_intern_string(text);
}

/* One time that PostgreSQL cannot reckon with would fail every report that covers its cluster among others. The bound
 * is past any date that a user can give. */
static void bound_time(int64_t *time)
{
    *time = CLAMP(*time, 0, INT64_C(1) << 40);
}

/* The ledger bounds its own. */
static void bound_times(Change *change)
{
    if (change->job) {
        bound_time(&change->job->submit_time);
        bound_time(&change->job->eligible_time);
        bound_time(&change->job->start_time);
        bound_time(&change->job->end_time);
    }
    if (change->outage) {
        bound_time(&change->outage->start_time);
        bound_time(&change->outage->end_time);
    }
}

/* Unpacks the changes into pool, and cuts the batch off before the first that this release does not know: a later one
 * will store it. A malformed one, which no release could store, is NULL. */
static Change **unpack_known(arena *pool, const Envelope *envelope, FeedBatch *batch, struct ledger_state *ledger)
{
    Change **changes = ARENA_NEW(pool, Change *, batch->n_changes);

    ledger->waiting_at = NULL;
    for (size_t i = 0; i < batch->n_changes; i++) {
        g_autoptr(GError) err = NULL;

        changes[i] = pb_unpack(pool, &change__descriptor, batch->changes[i], &err);
        if (changes[i])
            bound_times(changes[i]);
        if (err && error_code(err) == ERR__INCOMPATIBLE) {
            ledger->waiting_at = describe_unknown(envelope, batch->after->number + i + 1, &err);
            log_recurring_error("cluster %s waits for a later dbd at %s", ledger->cluster, ledger->waiting_at);
            batch->n_changes = i;
        }
    }
    return changes;
}

/* The Changes that no later one replaces, in order. A malformed one must not hold up those behind it. */
static GPtrArray *latest_changes(arena *pool, const char *cluster, const FeedBatch *batch, Change *const *unpacked)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *changes = g_ptr_array_new();

    for (size_t i = 0; i < batch->n_changes; i++) {
        Change *change = unpacked[i];
        char *key = change ? key_of(pool, change) : NULL;
        Change *earlier = key ? g_hash_table_lookup(seen, key) : NULL;

        if (!key) {
            log_error("cannot read change %" PRIu64 " of cluster %s: passing over it", batch->after->number + i + 1,
                      cluster);
        } else if (earlier) {
            *earlier = *change;
        } else {
            g_hash_table_insert(seen, key, change);
            g_ptr_array_add(changes, change);
        }
    }
    return changes;
}

/* A site that has joined hands over what it recorded on its own, or under another dbd. */
static bool find_people(db *conn, arena *pool, const char *site, GPtrArray *changes, GError **err)
{
    if (changes->len == 0)
        return true;
    g_autoptr(db_rows) version = db_query(conn, SQL("SELECT incarnation FROM policy_version"), err);
    PeopleMap *map;

    if (!version || !db_next(version) || !people_map_load(conn, pool, &map, err))
        return false;
    g_autoptr(people) known = people_new(map);
    const uint64_t incarnation = db_int(version, 0);

    EACH_ITEM (Change, change, changes)
        if (!named_by_database(change, incarnation, map))
            *change = *named_by_translate(&(struct naming){known, site, .pool = pool}, change);
    return true;
}

bool batch_close_open(db *conn, arena *pool, struct ledger_state *ledger, counter_set *counters, GError **err)
{
    g_autoptr(GPtrArray) unfinished = segments_unfinished(conn, pool, ledger, err);

    if (!unfinished)
        return false;
    EACH_ITEM (Segment, segment, unfinished)
        if (!segment->has_end_time)
            PB_SET(segment, end_time, ledger->as_of);
    records_close_open(conn, ledger);
    return segments_store(conn, ledger, unfinished, counters, err);
}

/* While part of the outbox is still to come, the ledger is complete only up to the latest segment that it has. */
static int64_t complete_until(const struct ledger_state *ledger, const FeedBatch *batch, const GPtrArray *segments)
{
    int64_t latest = ledger->as_of;

    if (batch->after->number + batch->n_changes >= batch->head)
        return batch->as_of;
    EACH_ITEM (const Segment, segment, segments)
        latest = MAX(latest, segment->start_time);
    return MIN(latest, batch->as_of);
}

static void store_records(db *conn, arena *pool, const struct ledger_state *ledger, const GPtrArray *changes)
{
    g_autoptr(records) rows = records_new(conn, ledger);

    EACH_ITEM (const Change, change, changes) {
        if (change->job)
            records_add_job(rows, change->job);
        else if (change->step)
            records_add_step(rows, change->step);
        else if (change->reservation_period)
            reservation_periods_store(conn, pool, ledger->cluster, change->reservation_period);
        else if (change->outage)
            records_add_outage(rows, change->outage);
        else if (change->audit)
            audit_store(conn, pool, ledger->cluster, change->audit);
    }
    records_queue(rows);
}

bool batch_store(db *conn, struct ledger_state *ledger, const char *site, const Envelope *envelope,
                 const FeedBatch *sent, counter_set *counters, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    FeedBatch *batch = arena_copy(pool, sent, sizeof *sent);
    Change **unpacked = unpack_known(pool, envelope, batch, ledger);
    g_autoptr(GPtrArray) changes = latest_changes(pool, ledger->cluster, batch, unpacked);
    g_autoptr(GPtrArray) segments = g_ptr_array_new();

    if (!find_people(conn, pool, site, changes, err))
        return false;
    if (same_incarnation(ledger, batch) && batch->after->number > ledger->position.number)
        log_error("cluster %s no longer has changes %" PRIu64 " to %" PRIu64 ", which the database lacks",
                  ledger->cluster, ledger->position.number + 1, batch->after->number);
    /* A controller that was wiped will never close what it had open. One that was restored may: its word then stands.
     */
    if (ledger->has_position && !same_incarnation(ledger, batch)) {
        log_info("cluster %s has a new store: closing what the old one left open", ledger->cluster);
        if (!batch_close_open(conn, pool, ledger, counters, err))
            return false;
    }

    /* The ledger goes first, since it has questions to ask. PostgreSQL then stores it while the rest is made ready. */
    EACH_ITEM (Change, change, changes)
        if (change->segment)
            g_ptr_array_add(segments, change->segment);
    if (!segments_store(conn, ledger, segments, counters, err))
        return false;
    store_records(conn, pool, ledger, changes);

    const int64_t as_of = complete_until(ledger, batch, segments);
    ledger->as_of = CLAMP(as_of, 0, UINT32_MAX);
    ledger->has_position = true;
    ledger->position.incarnation = batch->after->incarnation;
    ledger->position.number = batch->after->number + batch->n_changes;
    rollup_discard(conn, ledger, ledger->as_of);
    ledger_state_write(conn, ledger);
    return true;
}
