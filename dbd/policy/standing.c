/* This runs before every request, so it asks the database only about the caller. */
#include "dbd/policy/standing.h"

#include "dbd/policy/policy.h"

static const char standing_sql[] =
    "WITH RECURSIVE covered AS ("
    "  SELECT cluster, account FROM coordinators JOIN associations USING (account)"
    "  WHERE coordinators.user_name = $1 AND associations.user_name IS NULL"
    "  UNION"
    "  SELECT below.cluster, below.account FROM covered"
    "  JOIN associations below ON below.cluster = covered.cluster AND below.parent = covered.account)"
    " SELECT admin_level, ARRAY(SELECT DISTINCT account FROM covered) FROM users WHERE name = $1";

PolicyUser *standing_load(db *link, arena *pool, const Caller *caller, GError **err)
{
    PolicyUser *person = PB_NEW(pool, policy_user);

    person->name = caller->user ? caller->user : "";
    if (caller->is_site_admin)
        PB_SET(person, admin_level, ADMIN_LEVEL__ADMINISTRATOR);
    if (caller->is_site_admin || caller->is_guest)
        return person;

    g_autoptr(db_rows) rows = db_query(link, SQL(standing_sql, DB_TEXT(person->name)), err);
    if (!rows)
        return NULL;
    if (db_next(rows)) {
        PB_SET(person, admin_level, policy_admin_level(db_text(rows, 0)));
        person->coordinates = db_texts_in(pool, rows, 1, &person->n_coordinates);
    }
    return person;
}
