/* The statements are made from the table of attributes. Values travel only as parameters. */
#include "dbd/catalog/store.h"

#include "dbd/catalog/difference.h"

/* "name, description", or "$1, $2". */
static const char *list_columns(arena *pool, enum kind kind, bool as_parameters)
{
    GString *text = g_string_new(NULL);
    unsigned count = 0;

    EACH_STORED (attribute, kind) {
        g_string_append(text, count++ ? ", " : "");
        if (as_parameters)
            g_string_append_printf(text, "$%u", count);
        else
            g_string_append(text, attribute == kinds[kind].name ? "name" : attributes[attribute].column);
    }
    return arena_adopt(pool, g_string_free(text, false));
}

static bool load_kind(db *conn, policy_catalog *catalog, enum kind kind, const char *source, GError **err)
{
    const char *sql =
        arena_printf(catalog->pool, "SELECT id, %s FROM %s", list_columns(catalog->pool, kind, false), source);
    g_autoptr(db_rows) rows = db_query(conn, SQL(sql), err);
    enum attribute stored[STORED_ATTRIBUTES];
    int count = 0;

    EACH_STORED (attribute, kind)
        stored[count++] = attribute;
    while (rows && db_next(rows)) {
        struct record model = {kind, .id = db_int(rows, 0)};

        for (int i = 0; i < count; i++)
            model.values[stored[i]] = db_text_in(catalog->pool, rows, i + 1);
        if (!catalog_find(catalog, &model))
            catalog_insert(catalog, &model);
    }
    return rows != NULL;
}

policy_catalog *store_load(db *conn, arena *pool, unsigned wanted, GError **err)
{
    g_autoptr(policy_catalog) catalog = catalog_new(pool);
    g_autoptr(db_rows) version = db_query(conn, SQL("SELECT incarnation, number FROM policy_version"), err);

    if (!version)
        return NULL;
    db_next(version);
    catalog->version.incarnation = db_int(version, 0);
    catalog->version.number = db_int(version, 1);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if ((wanted & (1U << kind)) &&
            !load_kind(conn, catalog, kind, arena_printf(pool, "%s ORDER BY id", kinds[kind].table), err))
            return NULL;
    g_ptr_array_sort(catalog->records[KIND_CLUSTER], record_compare);
    return g_steal_pointer(&catalog);
}

bool store_load_deleted(db *conn, policy_catalog *catalog, unsigned wanted, GError **err)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const char *source = arena_printf(
            catalog->pool,
            "deleted_rows, jsonb_populate_record(NULL::%s, content) WHERE table_name = '%s' ORDER BY id DESC",
            kinds[kind].table, kinds[kind].table);

        if ((wanted & (1U << kind)) && !load_kind(conn, catalog, kind, source, err))
            return false;
    }
    return true;
}

/* Its parameters are the record's values, unless it is deleted, and then its id, unless it is new. */
static const char *statement_for(arena *pool, enum kind kind, enum change change)
{
    const char *table = kinds[kind].table;
    const char *columns = list_columns(pool, kind, false);
    const char *parameters = list_columns(pool, kind, true);
    unsigned count = 0;

    EACH_STORED (attribute, kind)
        count++;
    if (change == CHANGE_ADDED)
        return arena_printf(pool, "INSERT INTO %s (%s) VALUES (%s)", table, columns, parameters);
    if (change == CHANGE_MODIFIED)
        return arena_printf(pool, "UPDATE %s SET (%s) = ROW(%s) WHERE id = $%u", table, columns, parameters, count + 1);
    return arena_printf(pool,
                        "WITH gone AS (DELETE FROM %s WHERE id = $1 RETURNING *)"
                        " INSERT INTO deleted_rows SELECT '%s', jsonb_strip_nulls(to_jsonb(gone)) FROM gone",
                        table, table);
}

static void write_record(db *conn, const char *sql, const struct record *record)
{
    struct db_value values[STORED_ATTRIBUTES + 1];
    size_t count = 0;

    EACH_STORED (attribute, record->kind)
        if (!record->is_deleted)
            values[count++] = DB_TEXT(record->values[attribute]);
    if (record->id)
        values[count++] = DB_INT(record->id);
    db_queue(conn, (struct db_statement){sql, values, count});
}

static void write_audit(db *conn, const policy_catalog *catalog, const struct record *record, const char *actor,
                        int64_t now)
{
    static const char *const verbs[] = {
        [CHANGE_ADDED] = "Add", [CHANGE_MODIFIED] = "Modify", [CHANGE_DELETED] = "Remove"};
    const char *action = arena_printf(catalog->pool, "%s %s", verbs[record_change(record)], kinds[record->kind].plural);

    db_queue(conn, SQL("INSERT INTO audit_trail (version, at, actor, action, subject, old_values, new_values, cluster,"
                       " account, user_name) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
                       DB_INT(catalog->version.number + 1), DB_INT(now), DB_TEXT(actor), DB_TEXT(action),
                       DB_TEXT(record_subject(catalog->pool, record)), DB_TEXT(difference_old(catalog->pool, record)),
                       DB_TEXT(difference_new(catalog->pool, record)), DB_TEXT(record->values[ATTR_CLUSTER]),
                       DB_TEXT(record->values[ATTR_ACCOUNT]), DB_TEXT(record->values[ATTR_USER])));
}

bool store_save(db *conn, const policy_catalog *catalog, const char *actor, int64_t now, GError **err)
{
    const char *statements[KIND_COUNT][CHANGE_DELETED + 1] = {0};
    bool changed = false;

    EACH_ITEM (struct record, record, catalog->touched) {
        const enum change change = record_change(record);
        const char **sql = &statements[record->kind][change];

        if (change == CHANGE_NONE)
            continue;
        if (!*sql)
            *sql = statement_for(catalog->pool, record->kind, change);
        write_record(conn, *sql, record);
        write_audit(conn, catalog, record, actor, now);
        changed = true;
    }
    if (!changed)
        return true;

    g_autoptr(db_rows) advanced = db_query(
        conn, SQL("UPDATE policy_version SET number = number + 1 WHERE number = $1", DB_INT(catalog->version.number)),
        err);
    return advanced && (db_count(advanced) == 1 ||
                        error_set(err, ERR__UNREACHABLE, "could not store the change: another was stored meanwhile"));
}
