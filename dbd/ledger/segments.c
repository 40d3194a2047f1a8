/* Whatever a new segment replaces is read back first, so that exactly that can be taken out of the counters. */
#include "dbd/ledger/segments.h"

#include "common/base/each.h"
#include "dbd/db/upsert.h"
#include "dbd/ledger/resources.h"
#include "dbd/ledger/rollup.h"

/* Weights are kept in a range whose products neither overflow nor underflow, which PostgreSQL would refuse. */
#define MIN_WEIGHT 1e-20
#define MAX_WEIGHT 1e20

#define SELECT_SEGMENTS \
    "SELECT serial, run, component, index, start_time, end_time, billing, resource_names, " \
    "resource_counts, " CHARGE_COLUMNS " FROM "

/* The look-ups for a batch are spelled as loops, which an OFFSET keeps the planner from undoing. It would do so by what
 * it knew when the tables were small. */
#define WITH_CHARGES ", LATERAL (SELECT * FROM charges WHERE id = charge OFFSET 0) AS charges"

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
    if (charge.allocation)
        PB_SET(segment, allocation, charge.allocation);
    return segment;
}

static GPtrArray *read_segments(db *conn, arena *pool, struct db_statement query, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, query, err);
    GPtrArray *segments = rows ? g_ptr_array_new() : NULL;

    while (rows && db_next(rows))
        g_ptr_array_add(segments, read_segment(pool, rows));
    return segments;
}

GPtrArray *segments_unfinished(db *conn, arena *pool, const struct ledger_state *ledger, GError **err)
{
    return read_segments(conn, pool,
                         SQL(SELECT_SEGMENTS "segments" WITH_CHARGES
                                             " WHERE segments.cluster = $1 AND touches(start_time, end_time, $2, $3)",
                             DB_TEXT(ledger->cluster), DB_INT(ledger->as_of), DB_INT(INT64_MAX)),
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
static GHashTable *load_stored(db *conn, arena *pool, const char *cluster, const GPtrArray *segments, GError **err)
{
    int64_t *serials = ARENA_NEW(pool, int64_t, segments->len);

    for (unsigned i = 0; i < segments->len; i++)
        serials[i] = (int64_t)((const Segment *)segments->pdata[i])->serial;
    g_autoptr(GPtrArray) found =
        read_segments(conn, pool,
                      SQL(SELECT_SEGMENTS
                          "(SELECT DISTINCT unnest($2::bigint[]) AS wanted) AS serials, LATERAL (SELECT * FROM segments"
                          " WHERE cluster = $1 AND serial = wanted OFFSET 0) AS segments" WITH_CHARGES,
                          DB_TEXT(cluster), DB_INTS(serials, segments->len)),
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

static const struct db_column columns[] = {
    {"cluster", "text"},
    {"serial", "bigint"},
    {"run", "bigint"},
    {"component", "bigint"},
    {"index", "bigint"},
    {"start_time", "bigint"},
    {"end_time", "bigint"},
    {"charge", "bigint"},
    {"billing", "float8"},
    {"partition", "text"},
    {"reservation", "text"},
    {"resource_names", "text[]"},
    {"resource_counts", "bigint[]"},
};
static const struct db_table table = {"segments", columns, G_N_ELEMENTS(columns), 5};

static void write_segment(db_upsert *rows, arena *pool, const char *cluster, const Segment *segment, int64_t charge)
{
    struct tres_list resources = TRES_LIST(segment, resources);
    const struct db_value values[G_N_ELEMENTS(columns)] = {DB_TEXT(cluster),
                                                           DB_INT(segment->serial),
                                                           DB_INT(segment->run),
                                                           DB_INT(segment->component),
                                                           DB_INT(segment->index),
                                                           DB_INT(segment->start_time),
                                                           DB_FIELD(segment, end_time),
                                                           DB_INT(charge),
                                                           DB_REAL(segment->billing),
                                                           DB_TEXT(segment->partition),
                                                           DB_TEXT(segment->reservation),
                                                           resources_names(pool, resources),
                                                           resources_counts(pool, resources)};

    db_upsert_add(rows, values);
}

/* The set of those ids that the table charges has. */
static GHashTable *load_known(db *conn, arena *pool, const int64_t *charges, size_t count, GError **err)
{
    const struct db_statement query =
        SQL("SELECT charge FROM unnest($1::bigint[]) AS charge" WITH_CHARGES, DB_INTS(charges, count));
    g_autoptr(db_rows) rows = db_query(conn, db_binary_results(query), err);
    GHashTable *known = rows ? g_hash_table_new(g_int64_hash, g_int64_equal) : NULL;

    while (rows && db_next(rows))
        g_hash_table_add(known, arena_copy(pool, &(int64_t){db_int(rows, 0)}, sizeof(int64_t)));
    return known;
}

static bool write_segments(db *conn, arena *pool, const char *cluster, const GPtrArray *segments, GError **err)
{
    g_autoptr(db_upsert) rows = db_upsert_new(conn, &table);
    int64_t *charges = ARENA_NEW(pool, int64_t, segments->len);

    for (unsigned i = 0; i < segments->len; i++) {
        charges[i] = charge_of(cluster, segments->pdata[i]).id;
        write_segment(rows, pool, cluster, segments->pdata[i], charges[i]);
    }
    g_autoptr(GHashTable) known = load_known(conn, pool, charges, segments->len, err);
    if (!known)
        return false;
    for (unsigned i = 0; i < segments->len; i++) {
        const Segment *segment = segments->pdata[i];

        if (g_hash_table_add(known, &charges[i])) {
            struct charge charge = charge_of(cluster, segment);

            charge_store(conn, cluster, &charge, segment->start_time);
        }
    }
    db_upsert_queue(rows);
    return true;
}

bool segments_store(db *conn, struct ledger_state *ledger, const GPtrArray *segments, counter_set *counters,
                    GError **err)
{
    if (segments->len == 0)
        return true;

    g_autoptr(arena) pool = arena_new();
    g_autoptr(GHashTable) stored = load_stored(conn, pool, ledger->cluster, segments, err);
    int64_t changed_from = INT64_MAX;
    EACH_ITEM (Segment, segment, segments)
        make_sound(segment);
    if (!stored || !write_segments(conn, pool, ledger->cluster, segments, err))
        return false;

    EACH_ITEM (Segment, segment, segments) {
        const Segment *old = g_hash_table_lookup(stored, segment);

        changed_from = MIN(changed_from, first_difference(segment, old));
        if (counters && old)
            counters_remove(counters, old);
        if (counters)
            counters_add(counters, segment, 0);
    }
    rollup_discard(conn, ledger, changed_from);
    return true;
}
