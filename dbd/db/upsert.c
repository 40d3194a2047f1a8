/* Each column is gathered as an array in PostgreSQL's binary format: a header, then a length before each item. */
#include "dbd/db/upsert.h"

#include <string.h>

enum {
    OID_BYTEA = 17,
    OID_BIGINT = 20,
    OID_TEXT = 25,
    OID_FLOAT8 = 701,
};

struct array_header {
    uint32_t dimensions;
    uint32_t may_hold_nulls;
    uint32_t item_type;
    uint32_t length;
    uint32_t first_index;
};

/* A type that values travel as. The last serves for all others. */
static const struct wire_type {
    const char *type;
    uint32_t oid;
} wire_types[] = {{"bigint", OID_BIGINT}, {"float8", OID_FLOAT8}, {"bytea", OID_BYTEA}, {"text", OID_TEXT}};

struct array {
    const struct wire_type *wire_type;
    GString *bytes;
};

struct db_upsert {
    db *conn;
    const struct db_table *table;
    struct array *arrays;
    GHashTable *keys; /* the hashes of those that are gathered, one for each row */
};

static const struct wire_type *wire_type_of(const char *type)
{
    const struct wire_type *wire_type = wire_types;

    while (wire_type->oid != OID_TEXT && !g_str_equal(wire_type->type, type))
        wire_type++;
    return wire_type;
}

db_upsert *db_upsert_new(db *conn, const struct db_table *table)
{
    db_upsert *rows = g_new(db_upsert, 1);

    *rows = (db_upsert){conn, table, g_new(struct array, table->column_count), g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < table->column_count; i++)
        rows->arrays[i] = (struct array){wire_type_of(table->columns[i].type),
                                         g_string_set_size(g_string_new(NULL), sizeof(struct array_header))};
    return rows;
}

void db_upsert_free(db_upsert *rows)
{
    for (size_t i = 0; i < rows->table->column_count; i++)
        g_string_free(rows->arrays[i].bytes, true);
    g_free(rows->arrays);
    g_hash_table_unref(rows->keys);
    g_free(rows);
}

static void append_item(const struct array *array, const struct db_value *value)
{
    GString *bytes = array->bytes;
    const size_t start = bytes->len + sizeof(uint32_t);
    const uint64_t bits = GUINT64_TO_BE(value->number); /* which are also a real's */

    g_string_set_size(bytes, start);
    if (!db_value_is_null(value) && (array->wire_type->oid == OID_BIGINT || array->wire_type->oid == OID_FLOAT8))
        g_string_append_len(bytes, (const char *)&bits, sizeof bits);
    else if (!db_value_is_null(value))
        db_value_encode(value, bytes);

    const uint32_t length = GUINT32_TO_BE(db_value_is_null(value) ? UINT32_MAX : bytes->len - start);
    memcpy(bytes->str + start - sizeof length, &length, sizeof length);
}

static void *hash_key(const db_upsert *rows, const struct db_value *values)
{
    size_t hash = 0;

    for (const struct db_value *value = values; value < values + rows->table->key_count; value++)
        hash = hash * 1000003 + (value->type == DB_TYPE_TEXT ? g_str_hash(value->text) : (size_t)value->number);
    return GSIZE_TO_POINTER(hash);
}

/* One statement cannot write a row twice, so a key that may have come before begins another. */
void db_upsert_add(db_upsert *rows, const struct db_value *values)
{
    void *key = hash_key(rows, values);

    if (g_hash_table_contains(rows->keys, key))
        db_upsert_queue(rows);
    g_hash_table_add(rows->keys, key);
    for (size_t i = 0; i < rows->table->column_count; i++)
        append_item(&rows->arrays[i], &values[i]);
}

static void append_names(GString *sql, const char *prefix, const struct db_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(sql, "%s%s%s", i > 0 ? ", " : "", prefix, columns[i].name);
}

static char *statement_for(const db_upsert *rows)
{
    const struct db_table *table = rows->table;
    GString *sql = g_string_new(NULL);

    g_string_append_printf(sql, "INSERT INTO %s (", table->name);
    append_names(sql, "", table->columns, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        g_string_append_printf(sql, "%s unnest($%zu::%s[])::%s", i > 0 ? "," : ") SELECT", i + 1,
                               rows->arrays[i].wire_type->type, table->columns[i].type);
    g_string_append(sql, " ON CONFLICT (");
    append_names(sql, "", table->columns, table->key_count);
    g_string_append(sql, ") DO UPDATE SET (");
    append_names(sql, "", table->columns + table->key_count, table->column_count - table->key_count);
    g_string_append(sql, ") = ROW(");
    append_names(sql, "excluded.", table->columns + table->key_count, table->column_count - table->key_count);
    return g_string_free(g_string_append_c(sql, ')'), false);
}

void db_upsert_queue(db_upsert *rows)
{
    const size_t count = rows->table->column_count;
    const uint32_t length = g_hash_table_size(rows->keys);

    if (length == 0)
        return;
    g_autofree char *sql = statement_for(rows);
    g_autofree struct db_value *values = g_new(struct db_value, count);

    for (size_t i = 0; i < count; i++) {
        GString *bytes = rows->arrays[i].bytes;
        const struct array_header header = {g_htonl(1), g_htonl(1), g_htonl(rows->arrays[i].wire_type->oid),
                                            g_htonl(length), g_htonl(1)};

        memcpy(bytes->str, &header, sizeof header);
        values[i] = DB_BYTES(((ProtobufCBinaryData){bytes->len, (uint8_t *)bytes->str}));
    }
    db_queue(rows->conn, (struct db_statement){sql, values, count});
    for (size_t i = 0; i < count; i++)
        g_string_truncate(rows->arrays[i].bytes, sizeof(struct array_header));
    g_hash_table_remove_all(rows->keys);
}
