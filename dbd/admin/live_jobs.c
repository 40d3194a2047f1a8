#include "dbd/admin/live_jobs.h"

#include <string.h>

#include "dbd/admin/plan.h"
#include "dbd/catalog/tree.h"
#include "dbd/ledger/state.h"

enum {
    COLUMN_ID,
    COLUMN_CLUSTER,
    COLUMN_ACCOUNT,
    COLUMN_USER,
    COLUMN_PARTITION,
    COLUMN_QOS,
};

/* What the edit deletes or renames, under its old key. */
static policy_catalog *index_removed(const policy_catalog *catalog)
{
    policy_catalog *gone = catalog_new(catalog->pool);

    EACH_ITEM (const struct record, record, catalog->touched) {
        struct record old = {record->kind};

        if (!record->before || (record->kind != KIND_ASSOCIATION && record->kind != KIND_QOS))
            continue;
        memcpy(old.values, record->before, sizeof old.values);
        if (!catalog_find(catalog, &old))
            catalog_insert(gone, &old);
    }
    return gone;
}

/* The one for the job's partition, or else the one for any. */
static const struct record *association_of(const policy_catalog *catalog, const db_rows *job)
{
    struct record *key =
        KEY(ASSOCIATION, [ATTR_CLUSTER] = db_text(job, COLUMN_CLUSTER), [ATTR_ACCOUNT] = db_text(job, COLUMN_ACCOUNT),
            [ATTR_USER] = db_text(job, COLUMN_USER), [ATTR_PARTITION] = db_text(job, COLUMN_PARTITION));
    const struct record *exact = catalog_find(catalog, key);

    key->values[ATTR_PARTITION] = NULL;
    return exact ? exact : catalog_find(catalog, key);
}

/* A cluster that is deleted may be gone for good, with jobs that will never end. */
static const struct record *loss_of(const policy_catalog *catalog, const policy_catalog *gone, const db_rows *job)
{
    const struct record *qos = catalog_named(gone, KIND_QOS, db_text(job, COLUMN_QOS));

    if (qos || association_of(catalog, job) || !catalog_named(catalog, KIND_CLUSTER, db_text(job, COLUMN_CLUSTER)))
        return qos;
    return association_of(gone, job);
}

static bool is_affected(const policy_catalog *catalog, const db_rows *job)
{
    const struct record *qos = catalog_named(catalog, KIND_QOS, db_text(job, COLUMN_QOS));
    const struct record *association = association_of(catalog, job);

    for (const struct assoc_node *node = association ? association->node : NULL; node; node = node->parent)
        if (record_change(node->record) != CHANGE_NONE)
            return true;
    return qos && record_change(qos) != CHANGE_NONE;
}

bool live_jobs_review(db *conn, const policy_catalog *catalog, GString *text, GError **err)
{
    g_autoptr(policy_catalog) gone = index_removed(catalog);
    unsigned affected = 0;

    if (!text && g_hash_table_size(gone->by_key) == 0)
        return true;
    g_autoptr(db_rows) job =
        db_query(conn,
                 SQL("SELECT DISTINCT leader, cluster, account, user_name, partition, qos FROM job_runs"
                     " WHERE end_time IS NULL AND cluster IN (SELECT name FROM clusters)"
                     " AND cluster NOT IN (" CLOSED_CLUSTERS ") ORDER BY leader"),
                 err);
    while (job && db_next(job)) {
        const struct record *loss = loss_of(catalog, gone, job);

        if (loss)
            return error_set(err, ERR__BAD_INPUT, "Job(s) active, cancel job(s) before remove: job %s uses %s \"%s\"",
                             db_text(job, COLUMN_ID), kinds[loss->kind].noun, record_subject(catalog->pool, loss));
        if (!text || !is_affected(catalog, job) || ++affected > PLAN_MAX_LINES)
            continue;
        g_string_append_printf(text, "%s  JobID = %s C = %s A = %s U = %s\n",
                               affected == 1 ? " Affected jobs...\n" : "", db_text(job, COLUMN_ID),
                               db_text(job, COLUMN_CLUSTER), db_text(job, COLUMN_ACCOUNT),
                               naming_show(&catalog->names, db_text(job, COLUMN_USER)));
    }
    if (affected > PLAN_MAX_LINES)
        g_string_append_printf(text, "  and %u more\n", affected - PLAN_MAX_LINES);
    return job != NULL;
}
