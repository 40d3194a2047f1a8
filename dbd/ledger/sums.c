/* A window is cut into the longest rolled spans that it holds, shorter ones on either side, and two raw edges. */
#include "dbd/ledger/sums.h"

#include "common/policy/usage.h"
#include "dbd/ledger/rollup.h"

void sums_add_segments(db_builder *query, const struct book *book, struct window window)
{
    db_builder_add(query,
                   SQL("(SELECT * FROM (SELECT *, greatest(start_time, ?) AS first,"
                       " least(coalesce(end_time, ?), ?) AS last FROM segments"
                       " WHERE cluster = ? AND int8range(start_time, end_time, '[]') && int8range(?, ?)) AS clipped"
                       " WHERE first < last OR last = start_time AND last = first)",
                       DB_INT(window.start), DB_INT(book->as_of), DB_INT(window.end), DB_TEXT(book->cluster),
                       DB_INT(window.start), DB_INT(window.end)));
}

static void add_raw(db_builder *query, const struct book *book, struct window part, int64_t end)
{
    db_builder_add(query, SQL("SELECT charge, resource, amount * (last - first) AS seconds,"
                              " amount * faded_seconds(? - first, ? - last, ?) AS decayed FROM ",
                              DB_INT(end), DB_INT(end), DB_INT(book->half_life)));
    sums_add_segments(query, book, part);
    db_builder_add(query, SQL(" AS raw, unnest(resource_names || '{" COUNTER_WALL "," COUNTER_USAGE "}',"
                              " resource_counts::float8[] || ARRAY[1, billing]) AS held (resource, amount)"));
}

static void add_rolled(db_builder *query, const struct book *book, struct window part, int64_t span, int64_t end)
{
    db_builder_add(query, SQL("SELECT charge, resource, seconds, decayed * fading(? - start_time, ?) AS decayed"
                              " FROM rollups WHERE cluster = ? AND span = ? AND start_time >= ? AND start_time < ?",
                              DB_INT(end - span), DB_INT(book->half_life), DB_TEXT(book->cluster), DB_INT(span),
                              DB_INT(part.start), DB_INT(part.end)));
}

/* Adds the longest span that is rolled, begins where the rest begins and fits in it, with as many more as follow before
 * a longer one could. Failing that, adds segments up to the next day that is rolled. Returns where it ended. */
static int64_t add_next_part(db_builder *query, const struct book *book, struct window rest)
{
    int64_t limit = MAX(MIN(rest.end, book->rolled_until), rest.start);
    int64_t part_end = rest.end;

    for (int level = ROLLUP_LEVELS - 1; level >= 0; level--) {
        int64_t span = rollup_spans[level];
        struct window whole = {rollup_floor(rest.start + span - 1, span), rollup_floor(MIN(limit, part_end), span)};

        if (whole.start >= whole.end)
            continue;
        if (whole.start == rest.start) {
            add_rolled(query, book, whole, span, rest.end);
            return whole.end;
        }
        part_end = whole.start;
    }
    add_raw(query, book, (struct window){rest.start, part_end}, rest.end);
    return part_end;
}

void sums_add_usage(db_builder *query, const struct book *book, struct window window)
{
    db_builder_add(query, SQL("("));
    while ((window.start = add_next_part(query, book, window)) < window.end)
        db_builder_add(query, SQL(" UNION ALL "));
    db_builder_add(query, SQL(")"));
}
