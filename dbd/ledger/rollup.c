/* Each span is summed from what is already there when it ends: a day from segments, a longer span from days. */
#include "dbd/ledger/rollup.h"

#include "dbd/ledger/sums.h"

#define DAY INT64_C(86400)

enum {
    SETTLING_SECONDS = 3600, /* most late news has come by then */
    DAYS_AT_ONCE = 8,        /* the writer has other work */
};

const int64_t rollup_spans[ROLLUP_LEVELS] = {DAY, 32 * DAY};

int64_t rollup_floor(int64_t when, int64_t span)
{
    return when - (when % span + span) % span;
}

void rollup_discard(db *link, struct book *book, int64_t from)
{
    if (from >= book->rolled_until)
        return;
    book->rolled_until = from > 0 ? rollup_floor(from, DAY) : NOT_ROLLED;
    db_queue(link, SQL("DELETE FROM rollups WHERE cluster = $1 AND start_time + span > $2", DB_TEXT(book->cluster),
                       DB_INT(book->rolled_until)));
}

bool rollup_is_current(const struct book *book)
{
    return book->as_of == 0 || book->rolled_until + DAY > book->as_of - SETTLING_SECONDS;
}

/* Nothing needs summing before the first segment. */
static bool place_watermark(db *link, struct book *book, GError **err)
{
    g_autoptr(db_rows) rows = db_query(link,
                                       SQL("SELECT least(min(start_time), $2) FROM segments WHERE cluster = $1",
                                           DB_TEXT(book->cluster), DB_INT(book->as_of - SETTLING_SECONDS)),
                                       err);

    if (!rows || !db_next(rows))
        return false;
    book->rolled_until = rollup_floor(db_int(rows, 0), DAY);
    return true;
}

static void store_sums(db *link, const struct book *book, struct window window)
{
    g_autoptr(db_builder) query = db_builder_new();

    db_builder_add(query, SQL("INSERT INTO rollups (cluster, span, start_time, charge, resource, seconds, decayed)"
                              " SELECT ?, ?, ?, charge, resource, sum(seconds), sum(decayed) FROM ",
                              DB_TEXT(book->cluster), DB_INT(window.end - window.start), DB_INT(window.start)));
    sums_add_usage(query, book, window);
    db_builder_add(query, SQL(" AS parts GROUP BY charge, resource"));
    db_queue(link, db_builder_statement(query));
}

bool rollup_advance(db *link, struct book *book, GError **err)
{
    if (book->rolled_until == NOT_ROLLED && !rollup_is_current(book) && !place_watermark(link, book, err))
        return false;
    for (int day = 0; day < DAYS_AT_ONCE && !rollup_is_current(book); day++) {
        int64_t end = book->rolled_until + DAY;

        for (int level = 0; level < ROLLUP_LEVELS && end % rollup_spans[level] == 0; level++)
            store_sums(link, book, (struct window){end - rollup_spans[level], end});
        book->rolled_until = end;
    }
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
