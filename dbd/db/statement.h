/* SQL with the values of its parameters: SQL("SELECT id FROM job WHERE name = $1", DB_TEXT(name)). */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>
#include <stdint.h>

enum db_type {
    DB_TYPE_NULL,
    DB_TYPE_INT,
    DB_TYPE_REAL,
    DB_TYPE_TEXT,
    DB_TYPE_BYTES,
    DB_TYPE_INTS,
    DB_TYPE_TEXTS
};

/* Borrows what it points to, until the call that takes its statement returns. */
struct db_value {
    enum db_type type;
    union {
        int64_t number;
        double real;
        const char *text;
        ProtobufCBinaryData bytes;
        const int64_t *numbers;
        const char *const *texts;
    };
    size_t count;
};

/* Text that is not UTF-8 is stored with U+FFFD for each bad byte. A NULL text is SQL's NULL. */
#define DB_TEXT(value) ((struct db_value){DB_TYPE_TEXT, .text = (value)})
#define DB_INT(value) ((struct db_value){DB_TYPE_INT, .number = (int64_t)(value)})
#define DB_BOOL(value) DB_INT((value) ? 1 : 0)
#define DB_REAL(value) ((struct db_value){DB_TYPE_REAL, .real = (value)})
#define DB_BYTES(value) ((struct db_value){DB_TYPE_BYTES, .bytes = (value)})
#define DB_NULL ((struct db_value){DB_TYPE_NULL})

/* Arrays, as in "name = ANY($1)". */
#define DB_INTS(items, length) ((struct db_value){DB_TYPE_INTS, .numbers = (items), .count = (length)})
#define DB_TEXTS(items, length) \
    ((struct db_value){DB_TYPE_TEXTS, .texts = (const char *const *)(items), .count = (length)})

/* An optional number in a protobuf message. */
#define DB_FIELD(message, field) ((message)->has_##field ? DB_INT((message)->field) : DB_NULL)

struct db_statement {
    const char *sql;
    const struct db_value *values;
    size_t count;
    bool wants_binary; /* see db_binary_results */
};

#define SQL(text, ...) \
    ((struct db_statement){text, (const struct db_value[]){DB_NULL, __VA_ARGS__} + 1, \
                           G_N_ELEMENTS(((const struct db_value[]){DB_NULL, __VA_ARGS__})) - 1})

/* Its rows are cheaper to send and to read. Each column must be an integer, a bigint, a float8, a text or a bytea. */
static inline struct db_statement db_binary_results(struct db_statement statement)
{
    statement.wants_binary = true;
    return statement;
}

static inline bool db_value_is_null(const struct db_value *value)
{
    return value->type == DB_TYPE_NULL || (value->type == DB_TYPE_TEXT && !value->text);
}

/* Appends the value as PostgreSQL reads it: bytes as they are, and all else as text. */
void db_value_encode(const struct db_value *value, GString *out);

/* A statement that is put together piece by piece. */
typedef struct db_builder db_builder;

db_builder *db_builder_new(void);
void db_builder_free(db_builder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(db_builder, db_builder_free)

/* Appends a piece in which each ? stands for the next value: db_builder_add(b, SQL(" AND id > ?", DB_INT(id))). */
void db_builder_add(db_builder *builder, struct db_statement piece);

/* Borrowed from the builder. */
struct db_statement db_builder_statement(const db_builder *builder);
