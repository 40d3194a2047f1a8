/* Whatever a new segment replaces is read back first, so that exactly that can be taken out of the counters. */
#include "dbd/ledger/segments.h"

#include "common/base/each.h"
#include "dbd/ledger/resources.h"
#include "dbd/ledger/rollup.h"

/* Weights are kept in a range whose products neither overflow nor underflow, which PostgreSQL would refuse. */
#define MIN_WEIGHT 1e-20
#define MAX_WEIGHT 1e20

#define SELECT_SEGMENTS \
    "SELECT serial, run, component, index, start_time, end_time, billing, resource_names, " \
    "resource_counts, " CHARGE_COLUMNS \
    " FROM segments JOIN charges ON charges.id = charge WHERE segments.cluster = $1"

static Segment *read_segment(arena *pool, const db_rows *rows)
{
    Segment *segment = PB_NEW(pool, segment);
    struct tres_list resources = resources_read(pool, rows, 7);
    struct charge charge = charge_read(pool, rows, 9);

    segment->serial = (uint64_t)db_int(rows, 0);
    segment->run = (uint32_t)db_int(rows, 1);
    segment->component = (uint32_t)db_int(rows, 2);
    segment->index = (uint32_t)db_int(rows, 3);
    segment->start_time = db_int(rows, 4);
    if (!db_is_null(rows, 5))
        PB_SET(segment, end_time, db_int(rows, 5));
    segment->billing = db_real(rows, 6);
    TRES_STORE(segment, resources, resources);
    segment->account_path = charge.path;
    segment->n_account_path = charge.depth;
    segment->user = charge.user;
    segment->association_partition = charge.partition;
    segment->qos = charge.qos;
    segment->partition_qos = charge.partition_qos;
    segment->wckey = charge.wckey;
    segment->usage_factor = charge.usage_factor;
    if (charge.budget)
        PB_SET(segment, budget, charge.budget);
    return segment;
}

static GPtrArray *read_segments(db *link, arena *pool, struct db_statement query, GError **err)
{
    g_autoptr(db_rows) rows = db_query(link, query, err);
    GPtrArray *segments = rows ? g_ptr_array_new() : NULL;

    while (rows && db_next(rows))
        g_ptr_array_add(segments, read_segment(pool, rows));
    return segments;
}

GPtrArray *segments_unfinished(db *link, arena *pool, const struct book *book, GError **err)
{
    return read_segments(link, pool,
                         SQL(SELECT_SEGMENTS " AND int8range(start_time, end_time, '[]') && int8range($2, NULL)",
                             DB_TEXT(book->cluster), DB_INT(book->as_of)),
                         err);
}

static unsigned hash_key(const void *item)
{
    const Segment *segment = item;

    return (unsigned)(((segment->serial * 31 + segment->run) * 31 + segment->component) * 31 + segment->index);
}

static gboolean same_key(const void *left, const void *right)
{
    const Segment *one = left;
    const Segment *other = right;

    return one->serial == other->serial && one->run == other->run && one->component == other->component &&
           one->index == other->index;
}

/* The set of stored segments that belong to the same jobs. */
static GHashTable *load_stored(db *link, arena *pool, const char *cluster, const GPtrArray *segments, GError **err)
{
    int64_t *serials = ARENA_NEW(pool, int64_t, segments->len);

    for (unsigned i = 0; i < segments->len; i++)
        serials[i] = (int64_t)((const Segment *)segments->pdata[i])->serial;
    g_autoptr(GPtrArray) found = read_segments(
        link, pool, SQL(SELECT_SEGMENTS " AND serial = ANY($2)", DB_TEXT(cluster), DB_INTS(serials, segments->len)),
        err);
    if (!found)
        return NULL;

    GHashTable *stored = g_hash_table_new(hash_key, same_key);
    EACH_ITEM (Segment, segment, found)
        g_hash_table_add(stored, segment);
    return stored;
}

static double sound_weight(double weight)
{
    return weight >= MIN_WEIGHT ? MIN(weight, MAX_WEIGHT) : 0;
}

static void make_sound(Segment *segment)
{
    segment->start_time = CLAMP(segment->start_time, 0, UINT32_MAX);
    segment->end_time = CLAMP(segment->end_time, segment->start_time, UINT32_MAX);
    segment->billing = sound_weight(segment->billing);
    segment->usage_factor = sound_weight(segment->usage_factor);
}

/* The first moment at which the ledger reads differently once the segment has replaced the old one, if any. */
static int64_t first_difference(const Segment *segment, const Segment *old)
{
    if (!old || old->start_time != segment->start_time)
        return MIN(segment->start_time, old ? old->start_time : INT64_MAX);

    int64_t end = PB_GET(segment, end_time, INT64_MAX);
    int64_t old_end = PB_GET(old, end_time, INT64_MAX);
    return end == old_end ? INT64_MAX : MIN(end, old_end);
}

static void write_segment(db *link, arena *pool, const char *cluster, const Segment *segment, GHashTable *charges)
{
    struct charge charge = charge_of(cluster, segment);
    struct tres_list resources = TRES_LIST(segment, resources);

    if (g_hash_table_add(charges, arena_copy(pool, &charge.id, sizeof charge.id)))
        charge_store(link, cluster, &charge, segment->start_time);
    db_queue(link,
             SQL("INSERT INTO segments (cluster, serial, run, component, index, start_time, end_time, charge,"
                 " billing, partition, reservation, resource_names, resource_counts)"
                 " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)"
                 " ON CONFLICT (cluster, serial, run, component, index) DO UPDATE SET (start_time, end_time,"
                 " charge, billing, resource_names, resource_counts)"
                 " = ($6, $7, $8, $9, $12, $13)",
                 DB_TEXT(cluster), DB_INT(segment->serial), DB_INT(segment->run), DB_INT(segment->component),
                 DB_INT(segment->index), DB_INT(segment->start_time), DB_FIELD(segment, end_time), DB_INT(charge.id),
                 DB_REAL(segment->billing), DB_TEXT(segment->partition), DB_TEXT(segment->reservation),
                 resources_names(pool, resources), resources_counts(pool, resources)));
}

bool segments_store(db *link, struct book *book, const GPtrArray *segments, tally *counters, GError **err)
{
    if (segments->len == 0)
        return true;

    g_autoptr(arena) pool = arena_new();
    g_autoptr(GHashTable) charges = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) stored = load_stored(link, pool, book->cluster, segments, err);
    int64_t changed_from = INT64_MAX;
    if (!stored)
        return false;

    EACH_ITEM (Segment, segment, segments) {
        const Segment *old = g_hash_table_lookup(stored, segment);

        make_sound(segment);
        write_segment(link, pool, book->cluster, segment, charges);
        changed_from = MIN(changed_from, first_difference(segment, old));
        if (counters && old)
            tally_remove(counters, old);
        if (counters)
            tally_add(counters, segment, 0);
    }
    rollup_discard(link, book, changed_from);
    return true;
}
