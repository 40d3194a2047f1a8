/* Reading results, which arrive in PostgreSQL's text format unless the binary one was asked for. */
#include "dbd/db/rows.h"

#include <string.h>

struct db_rows {
    PGresult *result;
    int row;
};

db_rows *db_rows_new(PGresult *result)
{
    db_rows *rows = g_new(db_rows, 1);

    *rows = (db_rows){result, -1};
    return rows;
}

void db_rows_free(db_rows *rows)
{
    PQclear(rows->result);
    g_free(rows);
}

size_t db_count(const db_rows *rows)
{
    if (PQresultStatus(rows->result) == PGRES_TUPLES_OK)
        return (size_t)PQntuples(rows->result);
    return g_ascii_strtoull(PQcmdTuples(rows->result), NULL, 10);
}

bool db_next(db_rows *rows)
{
    return ++rows->row < PQntuples(rows->result);
}

/* Empty for SQL's NULL. */
static const char *value_of(const db_rows *rows, int column)
{
    return PQgetvalue(rows->result, rows->row, column);
}

bool db_is_null(const db_rows *rows, int column)
{
    return PQgetisnull(rows->result, rows->row, column);
}

ProtobufCBinaryData db_binary(const db_rows *rows, int column)
{
    return (ProtobufCBinaryData){(size_t)PQgetlength(rows->result, rows->row, column),
                                 (uint8_t *)PQgetvalue(rows->result, rows->row, column)};
}

static int64_t read_big_endian(ProtobufCBinaryData bytes)
{
    uint64_t bits = 0;

    memcpy(&bits, bytes.data, MIN(bytes.len, sizeof bits));
    return (int64_t)GUINT64_FROM_BE(bits) >> (bytes.len == sizeof(int32_t) ? 32 : 0);
}

int64_t db_int(const db_rows *rows, int column)
{
    if (PQbinaryTuples(rows->result))
        return read_big_endian(db_binary(rows, column));
    return g_ascii_strtoll(value_of(rows, column), NULL, 10);
}

double db_real(const db_rows *rows, int column)
{
    if (!PQbinaryTuples(rows->result))
        return g_ascii_strtod(value_of(rows, column), NULL);

    const union {
        int64_t bits;
        double real;
    } value = {db_int(rows, column)};
    return value.real;
}

bool db_bool(const db_rows *rows, int column)
{
    return value_of(rows, column)[0] == 't';
}

const char *db_text(const db_rows *rows, int column)
{
    return db_is_null(rows, column) ? NULL : value_of(rows, column);
}

const char *db_text_in(arena *pool, const db_rows *rows, int column)
{
    return arena_strdup(pool, db_text(rows, column));
}

static int hex_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

ProtobufCBinaryData db_bytes_in(arena *pool, const db_rows *rows, int column)
{
    if (db_is_null(rows, column))
        return (ProtobufCBinaryData){0};
    if (PQbinaryTuples(rows->result)) {
        const ProtobufCBinaryData bytes = db_binary(rows, column);

        return (ProtobufCBinaryData){bytes.len, arena_copy(pool, bytes.data, bytes.len)};
    }

    const char *digits = value_of(rows, column) + strlen("\\x");
    size_t size = strlen(digits) / 2;
    uint8_t *bytes = arena_alloc(pool, size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(hex_value(digits[2 * i]) << 4 | hex_value(digits[2 * i + 1]));
    return (ProtobufCBinaryData){size, bytes};
}

/* Unquotes, in place, the array item at *cursor, and moves past the comma or brace that follows it. */
static const char *cut_item(char **cursor)
{
    char *item = *cursor;
    char *end = item;
    char *at = item;

    for (bool quoted = false; quoted || (*at != ',' && *at != '}'); at++) {
        if (*at == '"')
            quoted = !quoted;
        else
            *end++ = *at == '\\' ? *++at : *at;
    }
    *cursor = at + 1;
    *end = '\0';
    return item;
}

const char **db_texts_in(arena *pool, const db_rows *rows, int column, size_t *count)
{
    const char **items = NULL;

    *count = 0;
    if (db_is_null(rows, column) || g_str_equal(value_of(rows, column), "{}"))
        return NULL;
    for (char *cursor = arena_strdup(pool, value_of(rows, column) + 1); *cursor;) {
        items = arena_grow(pool, items, *count, sizeof *items);
        items[(*count)++] = cut_item(&cursor);
    }
    return items;
}
