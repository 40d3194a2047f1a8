#include "dbd/admin/used_names.h"

#include "common/conf/conf.h"
#include "dbd/policy/clusters.h"

/* A job can name an account that does not exist, and be charged to none. */
static const char others_history_sql[] =
    "WITH deletion AS (SELECT actor, at FROM audit_trail WHERE account = $1 AND action = 'Remove Accounts'"
    "  ORDER BY id DESC LIMIT 1)"
    " SELECT WHERE EXISTS (SELECT FROM deletion WHERE actor <> $2)"
    " OR EXISTS (SELECT FROM job_runs WHERE account = $1 AND submit_time > coalesce((SELECT at FROM deletion), 0))";

static bool check_name(const struct request *request, const char *account, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(request->conn, SQL(others_history_sql, DB_TEXT(account), DB_TEXT(request->person->user)), err);

    return rows &&
           (db_count(rows) == 0 ||
            error_set(err, ERR__DENIED,
                      "the name \"%s\" has been used, and its history is private: choose another, or ask an operator",
                      account));
}

bool used_names_check(const struct request *request, const policy_catalog *catalog, GError **err)
{
    if (request->person->level >= ADMIN_LEVEL__REVIEWER)
        return true;
    const Directory *known = clusters_list(request->conn, request->pool, err);
    if (!known)
        return false;
    if (!(clusters_private_data(request->conf, known) &
          (PRIVATE_JOBS | PRIVATE_USAGE | PRIVATE_ACCOUNTS | PRIVATE_USERS)))
        return true;
    EACH_ITEM (const struct record, record, catalog->touched)
        if (record->kind == KIND_ACCOUNT && record_change(record) == CHANGE_ADDED &&
            !check_name(request, record->values[ATTR_ACCOUNT], err))
            return false;
    return true;
}
