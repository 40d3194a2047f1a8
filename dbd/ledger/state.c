/* Reading and writing the table feeds. */
#include "dbd/ledger/state.h"

bool book_read(db *link, const char *cluster, struct book *book, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(link,
                 SQL("SELECT incarnation, number, as_of, rolled_until, half_life FROM feeds WHERE cluster = $1",
                     DB_TEXT(cluster)),
                 err);

    *book = (struct book){.cluster = cluster, .position = POSITION__INIT, .rolled_until = NOT_ROLLED};
    if (rows && db_next(rows)) {
        book->has_position = !db_is_null(rows, 0);
        book->position.incarnation = (uint64_t)db_int(rows, 0);
        book->position.number = (uint64_t)db_int(rows, 1);
        book->as_of = db_int(rows, 2);
        book->rolled_until = db_is_null(rows, 3) ? NOT_ROLLED : db_int(rows, 3);
        book->half_life = (uint32_t)db_int(rows, 4);
    }
    return rows != NULL;
}

void book_write(db *link, const struct book *book)
{
    db_queue(link,
             SQL("INSERT INTO feeds (cluster, incarnation, number, as_of, rolled_until, half_life)"
                 " VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (cluster) DO UPDATE"
                 " SET (incarnation, number, as_of, rolled_until, half_life) = ($2, $3, $4, $5, $6)",
                 DB_TEXT(book->cluster), book->has_position ? DB_INT(book->position.incarnation) : DB_NULL,
                 DB_INT(book->position.number), DB_INT(book->as_of),
                 book->rolled_until == NOT_ROLLED ? DB_NULL : DB_INT(book->rolled_until), DB_INT(book->half_life)));
}
