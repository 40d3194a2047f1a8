/* What a statement returned, read one row at a time: while (db_next(rows)) use(db_text(rows, 0)). */
#pragma once

#include <libpq-fe.h>

#include "common/base/pb.h"

typedef struct db_rows db_rows;

/* Takes the result. */
db_rows *db_rows_new(PGresult *result);
void db_rows_free(db_rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(db_rows, db_rows_free)

/* The rows returned, or else those that the statement changed. */
size_t db_count(const db_rows *rows);

/* Moves to the first row, or the next. False after the last. */
bool db_next(db_rows *rows);

/* Columns of the current row, from 0. SQL's NULL reads as NULL, zero, false or empty. */
bool db_is_null(const db_rows *rows, int column);
int64_t db_int(const db_rows *rows, int column);
double db_real(const db_rows *rows, int column);
bool db_bool(const db_rows *rows, int column);

/* Borrowed from the rows. */
const char *db_text(const db_rows *rows, int column);
ProtobufCBinaryData db_binary(const db_rows *rows, int column); /* only in db_binary_results */

/* These are copies in pool. The array may be extended with PB_ADD. */
const char *db_text_in(arena *pool, const db_rows *rows, int column);
ProtobufCBinaryData db_bytes_in(arena *pool, const db_rows *rows, int column);
const char **db_texts_in(arena *pool, const db_rows *rows, int column, size_t *count);
