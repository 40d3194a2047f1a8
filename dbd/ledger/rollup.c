/* Each span is summed from what is already there when it ends: a day from segments, a longer span from days. */
#include "dbd/ledger/rollup.h"

#include "dbd/ledger/days.h"
#include "dbd/ledger/segments.h"

enum {
    SETTLING_SECONDS = 3600,    /* most late news has come by then */
    WORK_MICROSECONDS = 100000, /* the writer has other work */
};

const int64_t rollup_spans[ROLLUP_LEVELS] = {DAY, 4 * DAY, 16 * DAY, 64 * DAY};

int64_t rollup_floor(int64_t when, int64_t span)
{
    return when - (when % span + span) % span;
}

void rollup_discard(db *link, struct book *book, int64_t from)
{
    if (from >= book->rolled_until)
        return;
    days_discard(link, book, from);
    book->rolled_until = from > 0 ? rollup_floor(from, DAY) : NOT_ROLLED;
    db_queue(link, SQL("WITH sizes AS (DELETE FROM size_rollups WHERE cluster = $1 AND start_time + span > $2)"
                       " DELETE FROM rollups WHERE cluster = $1 AND start_time + span > $2",
                       DB_TEXT(book->cluster), DB_INT(book->rolled_until)));
}

bool rollup_is_current(const struct book *book)
{
    return book->as_of == 0 || book->rolled_until + DAY > book->as_of - SETTLING_SECONDS;
}

/* Nothing needs summing before the first segment. */
static bool place_watermark(db *link, struct book *book, GError **err)
{
    struct window extent = {book->as_of - SETTLING_SECONDS};

    if (!segments_widen(link, book->cluster, book->as_of, &extent, err))
        return false;
    book->rolled_until = rollup_floor(extent.start, DAY);
    return true;
}

static bool store_usage(db *link, const struct book *book, struct window window, GError **err)
{
    g_autoptr(db_builder) query = db_builder_new();

    db_builder_add(query,
                   SQL("INSERT INTO rollups (cluster, span, start_time, resource, charges, seconds, decayed)"
                       " SELECT ?, ?, ?, resource, array_agg(charge), array_agg(seconds), array_agg(decayed) FROM"
                       " (SELECT charge, resource, sum(seconds) AS seconds, sum(decayed) AS decayed FROM ",
                       DB_TEXT(book->cluster), DB_INT(window.end - window.start), DB_INT(window.start)));
    sums_add_usage(query, book, window);
    db_builder_add(query, SQL(" AS parts GROUP BY charge, resource OFFSET 0) AS sums GROUP BY resource"));

    g_autoptr(db_rows) stored = sums_query(link, db_builder_statement(query), err);
    return stored != NULL;
}

static bool store_sizes(db *link, const struct book *book, struct window window, GError **err)
{
    g_autoptr(db_builder) query = db_builder_new();

    db_builder_add(query, SQL("INSERT INTO size_rollups (cluster, span, start_time, charges, sizes, jobs, seconds)"
                              " SELECT ?, ?, ?, array_agg(charge), array_agg(size), array_agg(jobs), array_agg(seconds)"
                              " FROM (SELECT charge, size, sum(jobs)::bigint AS jobs, sum(seconds)::bigint AS seconds"
                              " FROM ",
                              DB_TEXT(book->cluster), DB_INT(window.end - window.start), DB_INT(window.start)));
    sums_add_sizes(query, book, window, ROLLUP_SIZE_RESOURCE);
    db_builder_add(query, SQL(" AS parts GROUP BY charge, size) AS sums WHERE size > 0"));

    g_autoptr(db_rows) stored = sums_query(link, db_builder_statement(query), err);
    return stored != NULL;
}

static bool roll_day(db *link, struct book *book, GError **err)
{
    int64_t end = book->rolled_until + DAY;

    for (int level = 0; level < ROLLUP_LEVELS && end % rollup_spans[level] == 0; level++) {
        const struct window span = {end - rollup_spans[level], end};

        if (!store_usage(link, book, span, err) || !store_sizes(link, book, span, err))
            return false;
    }
    book->rolled_until = end;
    return true;
}

bool rollup_advance(db *link, struct book *book, bool *is_done, GError **err)
{
    const int64_t deadline = g_get_monotonic_time() + WORK_MICROSECONDS;

    db_prefer_indexes(link);
    if (book->rolled_until == NOT_ROLLED && !rollup_is_current(book) && !place_watermark(link, book, err))
        return false;
    *is_done = false;
    do {
        if (!(rollup_is_current(book) ? days_advance(link, book, is_done, err) : roll_day(link, book, err)))
            return false;
    } while (!*is_done && g_get_monotonic_time() < deadline);
    return true;
}

bool rollup_discard_all(db *link, int64_t from, GError **err)
{
    g_autoptr(db_rows) rows = db_query(link, SQL("SELECT cluster FROM feeds"), err);

    while (rows && db_next(rows)) {
        struct book book;

        if (!book_read(link, db_text(rows, 0), &book, err))
            return false;
        rollup_discard(link, &book, from);
        book_write(link, &book);
    }
    return rows != NULL;
}
