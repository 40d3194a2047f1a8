/* Rows for one table, each of which replaces the one with its key. They are sent together, a column to a parameter,
 * which costs PostgreSQL a fraction of what a statement for each row does. */
#pragma once

#include "dbd/db/db.h"

/* A value of the type bigint is a DB_INT, of float8 a DB_REAL and of bytea a DB_BYTES. Others are cast from text. */
struct db_column {
    const char *name;
    const char *type;
};

struct db_table {
    const char *name;
    const struct db_column *columns;
    size_t column_count;
    size_t key_count; /* the first so many columns are the primary key */
};

typedef struct db_upsert db_upsert;

/* Borrows both. */
db_upsert *db_upsert_new(db *conn, const struct db_table *table);
void db_upsert_free(db_upsert *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(db_upsert, db_upsert_free)

/* Copies a value for each column. */
void db_upsert_add(db_upsert *rows, const struct db_value *values);

/* Queues the rows that have been added since the last call. Those that are freed without it are not stored. */
void db_upsert_queue(db_upsert *rows);
