/* A window is divided into the longest rollups that fit in it, shorter ones on either side, and two edges that are
 * summed from segments. */
#include "dbd/ledger/sums.h"

#include "common/policy/usage.h"

const int64_t rollup_spans[ROLLUP_LEVELS] = {DAY, 4 * DAY, 16 * DAY, 64 * DAY};

int64_t rollup_floor(int64_t when, int64_t span)
{
    return when - (when % span + span) % span;
}

#define SIZE "resource_counts[array_position(resource_names, ?)]"

struct summing {
    db_builder *query;
    const struct ledger_state *ledger;
    struct window window;
    const char *resource;

    /* Each appends a SELECT for a part of the window. */
    void (*add_raw)(const struct summing *summing, struct window part);
    void (*add_rolled)(const struct summing *summing, struct window part, int64_t span);
};

static void allow_plans_for_few_rows(db *conn, const char *on_or_off)
{
    db_queue(conn, SQL("SELECT set_config('enable_sort', $1, true), set_config('enable_nestloop', $1, true)",
                       DB_TEXT(on_or_off)));
}

db_rows *sums_query(db *conn, struct db_statement query, GError **err)
{
    allow_plans_for_few_rows(conn, "off");

    db_rows *rows = db_query(conn, query, err);
    if (rows)
        allow_plans_for_few_rows(conn, "on");
    return rows;
}

void sums_add_segments(db_builder *query, const struct ledger_state *ledger, struct window window)
{
    db_builder_add(query, SQL("(SELECT * FROM (SELECT *, greatest(start_time, ?) AS first,"
                              " least(coalesce(end_time, ?), ?) AS last FROM segments"
                              " WHERE cluster = ? AND touches(start_time, end_time, ?, ?)) AS clipped"
                              " WHERE first < last OR last = start_time AND last = first)",
                              DB_INT(window.start), DB_INT(ledger->as_of), DB_INT(window.end), DB_TEXT(ledger->cluster),
                              DB_INT(window.start), DB_INT(window.end - 1)));
}

/* Adds the longest span that is rolled, begins where the rest begins and fits in it, with as many more as follow before
 * a longer one could. Failing that, adds segments up to the next day that is rolled. Returns where it ended. */
static int64_t add_next_part(const struct summing *summing, struct window rest)
{
    int64_t limit = MAX(MIN(rest.end, summing->ledger->rolled_until), rest.start);
    int64_t part_end = rest.end;

    for (int level = ROLLUP_LEVELS - 1; level >= 0; level--) {
        int64_t span = rollup_spans[level];
        struct window whole = {rollup_floor(rest.start + span - 1, span), rollup_floor(MIN(limit, part_end), span)};

        if (whole.start >= whole.end)
            continue;
        if (whole.start == rest.start) {
            summing->add_rolled(summing, whole, span);
            return whole.end;
        }
        part_end = whole.start;
    }
    summing->add_raw(summing, (struct window){rest.start, part_end});
    return part_end;
}

static void add_parts(const struct summing *summing)
{
    struct window rest = summing->window;

    db_builder_add(summing->query, SQL("("));
    while ((rest.start = add_next_part(summing, rest)) < rest.end)
        db_builder_add(summing->query, SQL(" UNION ALL "));
    db_builder_add(summing->query, SQL(")"));
}

/* A function that stands in FROM is worked out once, and not for each item of the arrays. */
static void add_raw_usage(const struct summing *summing, struct window part)
{
    db_builder_add(
        summing->query,
        SQL("SELECT charge, resource, amount * length AS seconds, amount * faded AS decayed FROM"
            " (SELECT charge, unnest(resource_names || '{" COUNTER_WALL "," COUNTER_USAGE "}') AS resource,"
            " unnest(resource_counts::float8[] || ARRAY[1, billing]) AS amount, last - first AS length, faded"
            " FROM "));
    sums_add_segments(summing->query, summing->ledger, part);
    db_builder_add(summing->query,
                   SQL(" AS raw, faded_seconds(? - first, ? - last, ?) AS faded) AS held", DB_INT(summing->window.end),
                       DB_INT(summing->window.end), DB_INT(summing->ledger->half_life)));
}

static void add_where_rolled(const struct summing *summing, struct window part, int64_t span)
{
    db_builder_add(summing->query,
                   SQL(" WHERE cluster = ? AND span = ? AND start_time >= ? AND start_time < ?",
                       DB_TEXT(summing->ledger->cluster), DB_INT(span), DB_INT(part.start), DB_INT(part.end)));
}

static void add_rolled_usage(const struct summing *summing, struct window part, int64_t span)
{
    db_builder_add(summing->query,
                   SQL("SELECT charge, resource, seconds, decayed * fade AS decayed FROM (SELECT resource, fade,"
                       " unnest(charges) AS charge, unnest(seconds) AS seconds, unnest(decayed) AS decayed"
                       " FROM rollups, fading(? - start_time, ?) AS fade",
                       DB_INT(summing->window.end - span), DB_INT(summing->ledger->half_life)));
    add_where_rolled(summing, part, span);
    db_builder_add(summing->query, SQL(") AS rolled"));
}

void sums_add_usage(db_builder *query, const struct ledger_state *ledger, struct window window)
{
    add_parts(&(struct summing){query, ledger, window, NULL, add_raw_usage, add_rolled_usage});
}

static void add_raw_sizes(const struct summing *summing, struct window part)
{
    db_builder_add(summing->query,
                   SQL("SELECT charge, " SIZE " AS size, (index = 0 AND first = start_time)::int::bigint AS jobs,"
                       " last - first AS seconds, partition, serial, run, component FROM ",
                       DB_TEXT(summing->resource)));
    sums_add_segments(summing->query, summing->ledger, part);
    db_builder_add(summing->query, SQL(" AS raw"));
}

static void add_rolled_sizes(const struct summing *summing, struct window part, int64_t span)
{
    db_builder_add(summing->query, SQL("SELECT unnest(charges) AS charge, unnest(sizes) AS size, unnest(jobs) AS jobs,"
                                       " unnest(seconds) AS seconds, NULL::text AS partition, NULL::bigint AS serial,"
                                       " NULL::bigint AS run, NULL::bigint AS component FROM size_rollups"));
    add_where_rolled(summing, part, span);
}

void sums_add_sizes(db_builder *query, const struct ledger_state *ledger, struct window window, const char *resource)
{
    struct ledger_state usable = *ledger;

    if (!g_str_equal(resource, ROLLUP_SIZE_RESOURCE))
        usable.rolled_until = NOT_ROLLED;
    add_parts(&(struct summing){query, &usable, window, resource, add_raw_sizes, add_rolled_sizes});
}

/* They are few: those that were running when the window opened, and those that have been resumed or resized. */
void sums_add_continued(db_builder *query, const struct ledger_state *ledger, struct window window,
                        const char *resource)
{
    db_builder_add(query,
                   SQL("(SELECT DISTINCT charge, size, 1 AS jobs, 0 AS seconds, partition, serial, run, component"
                       " FROM (SELECT *, " SIZE " AS size FROM (SELECT * FROM ",
                       DB_TEXT(resource)));
    sums_add_segments(query, ledger, (struct window){window.start, window.start + 1});
    db_builder_add(query, SQL(" AS running WHERE start_time < first UNION ALL SELECT * FROM "));
    sums_add_segments(query, ledger, window);
    db_builder_add(query, SQL(" AS resumed WHERE index > 0) AS either) AS later WHERE NOT EXISTS (SELECT FROM segments"
                              " WHERE (cluster, serial, run, component, index, charge)"
                              " = (later.cluster, later.serial, later.run, later.component, 0, later.charge)"
                              " AND start_time >= ? AND " SIZE " = later.size OFFSET 0))",
                              DB_INT(window.start), DB_TEXT(resource)));
}

/* The index holds the segments of each reach by their start, and the last to end began within reach of the latest. */
bool sums_widen(db *conn, const char *cluster, int64_t now, struct window *extent, GError **err)
{
#define OF_THIS_REACH " FROM segments WHERE cluster = $1 AND reach(start_time, end_time) = bound"
    g_autoptr(db_rows) rows = db_query(
        conn,
        SQL("SELECT least(min(earliest), $3), greatest(max((SELECT max(coalesce(end_time, $2))" OF_THIS_REACH
            " AND start_time >= latest - bound)), $4) FROM unnest(reaches()) AS bound,"
            " LATERAL (SELECT min(start_time) AS earliest, max(start_time) AS latest" OF_THIS_REACH ") AS starts",
            DB_TEXT(cluster), DB_INT(now), DB_INT(extent->start), DB_INT(extent->end)),
        err);

    if (!rows || !db_next(rows))
        return false;
    *extent = (struct window){db_int(rows, 0), db_int(rows, 1)};
    return true;
}
