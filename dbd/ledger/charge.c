/* A charge's id is a hash of its contents, so that storing a segment never waits to learn one. */
#include "dbd/ledger/charge.h"

#include <sodium.h>

static void append_field(GString *fields, const char *text)
{
    g_string_append(fields, text ? text : "");
    g_string_append_c(fields, '\0');
}

static int64_t hash_of(const char *cluster, const struct charge *charge)
{
    char factor[G_ASCII_DTOSTR_BUF_SIZE];
    const char *names[] = {cluster,
                           charge->user,
                           charge->partition,
                           charge->qos,
                           charge->partition_qos,
                           charge->wckey,
                           g_ascii_dtostr(factor, sizeof factor, charge->usage_factor)};
    g_autoptr(GString) fields = g_string_sized_new(128);
    int64_t digest[crypto_generichash_BYTES_MIN / sizeof(int64_t)];

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        append_field(fields, names[i]);
    for (size_t i = 0; i < charge->depth; i++)
        append_field(fields, charge->path[i]);
    if (charge->allocation)
        g_string_append_printf(fields, "=%" G_GUINT64_FORMAT, charge->allocation);
    crypto_generichash((uint8_t *)digest, sizeof digest, (const uint8_t *)fields->str, fields->len, NULL, 0);
    return GINT64_FROM_LE(digest[0]);
}

struct charge charge_of(const char *cluster, const Segment *segment)
{
    struct charge charge = {
        .path = segment->account_path,
        .depth = segment->n_account_path,
        .user = segment->user,
        .partition = segment->association_partition,
        .qos = segment->qos,
        .partition_qos = segment->partition_qos,
        .wckey = segment->wckey,
        .usage_factor = segment->usage_factor,
        .allocation = segment->allocation,
    };

    charge.id = hash_of(cluster, &charge);
    return charge;
}

void charge_store(db *conn, const char *cluster, const struct charge *charge, int64_t first_used)
{
    db_queue(conn, SQL("INSERT INTO charges (id, cluster, account_path, user_name, association_partition, qos, wckey,"
                       " usage_factor, partition_qos, first_used, budget)"
                       " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
                       " ON CONFLICT DO NOTHING",
                       DB_INT(charge->id), DB_TEXT(cluster), DB_TEXTS(charge->path, charge->depth),
                       DB_TEXT(charge->user), DB_TEXT(charge->partition), DB_TEXT(charge->qos), DB_TEXT(charge->wckey),
                       DB_REAL(charge->usage_factor), DB_TEXT(charge->partition_qos), DB_INT(first_used),
                       charge->allocation ? DB_INT(charge->allocation) : DB_NULL));
}

struct charge charge_read(arena *pool, const db_rows *rows, int first_column)
{
    struct charge charge = {
        .id = db_int(rows, first_column),
        .user = db_text_in(pool, rows, first_column + 2),
        .partition = db_text_in(pool, rows, first_column + 3),
        .qos = db_text_in(pool, rows, first_column + 4),
        .wckey = db_text_in(pool, rows, first_column + 5),
        .usage_factor = db_real(rows, first_column + 6),
        .partition_qos = db_text_in(pool, rows, first_column + 7),
        .allocation = (uint64_t)db_int(rows, first_column + 8),
    };

    charge.path = db_texts_in(pool, rows, first_column + 1, &charge.depth);
    return charge;
}
