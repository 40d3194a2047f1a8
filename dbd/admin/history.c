#include "dbd/admin/history.h"

#include "common/conf/conf.h"
#include "common/text/timestamp.h"
#include "dbd/history/audit.h"
#include "dbd/server/access.h"

enum {
    BATCH_ROWS = 5000
};

/* The attribute of each column in turn. */
static const enum attribute transaction_columns[] = {ATTR_ID,      ATTR_TIME,       ATTR_ACTOR,      ATTR_ACTION,
                                                     ATTR_WHERE,   ATTR_OLD_VALUES, ATTR_NEW_VALUES, ATTR_CLUSTER,
                                                     ATTR_ACCOUNT, ATTR_USER,       ATTR_NONE};
static const char transactions_sql[] =
    "SELECT id, at, actor, action, subject, old_values, new_values, cluster, account, user_name"
    " FROM audit_trail WHERE id >= $1 AND at BETWEEN $2 AND $3 ORDER BY id LIMIT $4";

static const enum attribute event_columns[] = {ATTR_CLUSTER,  ATTR_NODE,  ATTR_START, ATTR_END,
                                               ATTR_DURATION, ATTR_EVENT, ATTR_STATE, ATTR_REASON,
                                               ATTR_USER,     ATTR_TRES,  ATTR_NONE};
static const char events_sql[] =
    "SELECT cluster, node, start_time, coalesce(end_time::text, 'Unknown'), coalesce(end_time, $3) - start_time, event,"
    " state, reason, user_name, (SELECT string_agg(name || '=' || count, ',')"
    "   FROM unnest(resource_names, resource_counts) AS resource (name, count))"
    " FROM (SELECT cluster, node, start_time, end_time, 'Node' AS event, state, reason, user_name, resource_names,"
    "   resource_counts FROM outages"
    "  UNION ALL SELECT cluster, NULL, since, lead(since) OVER (PARTITION BY cluster ORDER BY since), 'Cluster', NULL,"
    "   'Cluster Registered TRES', NULL, resource_names, resource_counts FROM capacities) AS events"
    " WHERE start_time <= $2 AND (end_time IS NULL OR end_time >= $1) ORDER BY cluster, start_time, node NULLS FIRST";

static void read_cells(const db_rows *rows, const enum attribute *columns, const char **cells)
{
    for (int i = 0; columns[i]; i++)
        cells[columns[i]] = db_text(rows, i);
}

static void describe_change(struct naming names, const char **cells, arena *pool)
{
    names.pool = pool;
    const char *old = cells[ATTR_OLD_VALUES] = naming_show_settings(&names, cells[ATTR_OLD_VALUES]);
    const char *new = cells[ATTR_NEW_VALUES] = naming_show_settings(&names, cells[ATTR_NEW_VALUES]);

    cells[ATTR_INFO] = old ? arena_printf(pool, "%s%s(was %s)", new ? new : "", new ? " " : "", old) : new;
}

static bool is_about_hours(const char *action)
{
    return g_str_has_suffix(action, kinds[KIND_ALLOCATION].plural) ||
           g_str_has_suffix(action, kinds[KIND_CREDIT].plural);
}

static bool may_see(const struct request *request, uint32_t private_data, const char *const *cells)
{
    const uint32_t kind = PRIVATE_USERS | PRIVATE_ACCOUNTS | audit_private_kinds(cells[ATTR_ACTION]) |
                          (is_about_hours(cells[ATTR_ACTION]) ? PRIVATE_USAGE : 0);

    if (cells[ATTR_CLUSTER])
        return access_allows(request, cells[ATTR_CLUSTER], private_data, kind, cells[ATTR_USER], cells[ATTR_ACCOUNT]);
    return privacy_allows(private_data, kind, request->person, cells[ATTR_USER], cells[ATTR_ACCOUNT]);
}

/* Only the query's words show that it needs the controllers, so it is run again once dbd has caught up with them. */
static bool await_controllers(const struct listing *out, const Directory *known, GError **err)
{
    struct request *request = out->request;
    const AdminQuery *query = request->body;

    request->lacks_history = !request->caught_up && request->cursor.len == 0;
    for (size_t i = 0; i < known->n_clusters; i++)
        if (known->clusters[i]->beacon &&
            !request_needs_history(request, known->clusters[i]->name, PB_GET(query, end_time, INT64_MAX), err))
            return false;
    return true;
}

static bool list_transactions(struct listing *out, uint32_t private_data, GError **err)
{
    struct request *request = out->request;
    const AdminQuery *query = request->body;
    const char *cells[ATTRIBUTES] = {0};
    size_t count = BATCH_ROWS;

    for (int64_t id = (int64_t)out->start; count == BATCH_ROWS; id++) {
        g_autoptr(db_rows) rows = db_query(request->conn,
                                           SQL(transactions_sql, DB_INT(id), DB_INT(query->start_time),
                                               DB_INT(PB_GET(query, end_time, INT64_MAX)), DB_INT(BATCH_ROWS)),
                                           err);
        if (!rows)
            return false;
        g_autoptr(arena) scratch = arena_new();
        count = db_count(rows);
        while (db_next(rows)) {
            id = db_int(rows, 0);
            read_cells(rows, transaction_columns, cells);
            describe_change(request->names, cells, scratch);
            if (command_accepts(out->command, cells) && may_see(request, private_data, cells) &&
                !listing_add(out, id, cells))
                return true;
        }
    }
    return true;
}

bool history_list_transactions(struct listing *out, const Directory *known, uint32_t private_data, GError **err)
{
    if (!await_controllers(out, known, err))
        return false;
    return (out->request->lacks_history && !out->request->caught_up) || list_transactions(out, private_data, err);
}

/* Asking for a state means those that are in it now. */
static int64_t default_start(const admin_command *command, int64_t now)
{
    int64_t start = command->flags & FLAG_ALL_TIME ? 0 : now;

    if (start && !command->where[ATTR_STATE].set)
        timestamp_parse("yesterday", now, TIMESTAMP_PAST, &start, NULL);
    return start;
}

bool history_list_events(struct listing *out, uint32_t private_data, GError **err)
{
    struct request *request = out->request;
    const AdminQuery *query = request->body;
    const admin_command *command = out->command;
    const bool is_local =
        !command->where[ATTR_CLUSTER].set && !(command->flags & FLAG_ALL_CLUSTERS) && command->local_cluster;
    const char *cells[ATTRIBUTES] = {0};
    g_autoptr(db_rows) rows =
        db_query(request->conn,
                 SQL(events_sql, DB_INT(PB_GET(query, start_time, default_start(command, request->now))),
                     DB_INT(PB_GET(query, end_time, INT64_MAX)), DB_INT(request->now)),
                 err);

    for (uint64_t position = 0; rows && db_next(rows); position++) {
        read_cells(rows, event_columns, cells);
        if ((!is_local || g_str_equal(cells[ATTR_CLUSTER], command->local_cluster)) &&
            command_accepts(command, cells) &&
            access_allows(request, cells[ATTR_CLUSTER], private_data, PRIVATE_EVENTS, NULL, NULL) &&
            !listing_add(out, position, cells))
            break;
    }
    return rows != NULL;
}
