/* The steps of an edit: apply it to the catalog in memory, cascade it, check the result, describe it and, unless only
 * the plan is wanted, store it. Nothing is written before the last step. */
#include "dbd/admin/handlers.h"

#include <string.h>

#include "common/conf/dbd.h"
#include "common/text/list.h"
#include "dbd/admin/actions.h"
#include "dbd/admin/cascade.h"
#include "dbd/admin/check.h"
#include "dbd/admin/live_jobs.h"
#include "dbd/admin/permission.h"
#include "dbd/admin/plan.h"
#include "dbd/admin/used_names.h"
#include "dbd/catalog/store.h"
#include "dbd/ledger/reset.h"
#include "dbd/ledger/rollup.h"
#include "dbd/policy/policy.h"
#include "dbd/policy/publisher.h"
#include "dbd/server/access.h"

static bool act(struct request *request, policy_catalog *catalog, const admin_command *command, bool *matched,
                GError **err)
{
    const AdminEdit *edit = request->body;

    *matched = edit->action == ADMIN_EDIT__ACTION__LOAD;
    switch (edit->action) {
    case ADMIN_EDIT__ACTION__ADD:
        return action_add(catalog, command, err);
    case ADMIN_EDIT__ACTION__MODIFY:
        return action_modify(catalog, command, matched, err);
    case ADMIN_EDIT__ACTION__DELETE:
        return action_delete(catalog, command, err);
    case ADMIN_EDIT__ACTION__LOAD:
        return edit->n_grants > 0 ? action_load_grants(catalog, edit, err) : action_load(catalog, edit, err);
    case ADMIN_EDIT__ACTION__CREDIT:
    case ADMIN_EDIT__ACTION__TRANSFER:
        return action_credit(request, catalog, err);
    default:
        return error_set(err, ERR__UNSUPPORTED, "unknown kind of edit: %d", edit->action);
    }
}

static bool change(struct request *request, policy_catalog *catalog, const admin_command *command, bool *matched,
                   GError **err)
{
    const AdminEdit *edit = request->body;

    if (act(request, catalog, command, matched, err)) {
        cascade_changes(catalog);
        if (check_policy(catalog, err))
            return edit->action != ADMIN_EDIT__ACTION__MODIFY || check_default_qos(catalog, err);
    }
    return catalog->line && error_prefix(err, "%s:%u", edit->file_name, catalog->line);
}

/* A dump may be loaded before the sites that it names have been heard from. */
static bool check_sites(const struct request *request, const policy_catalog *catalog, GError **err)
{
    if (((const AdminEdit *)request->body)->action == ADMIN_EDIT__ACTION__LOAD)
        return true;
    EACH_RECORD (record, catalog->touched) {
        const PolicyUser now = policy_site_levels(request->pool, record->values[ATTR_SITE_LEVELS]);
        const PolicyUser before = policy_site_levels(request->pool, record_stored(record, ATTR_SITE_LEVELS));

        for (size_t i = 0; i < now.n_site_levels; i++) {
            const char *site = now.site_levels[i]->site;

            if (!privileges_site_level(&before, site) && !access_knows_site(request, site))
                return error_set(err, ERR__NOT_FOUND, "bad SiteAdminLevel: no cluster is at site \"%s\"", site);
        }
    }
    return true;
}

static bool reset_usage(const struct request *request, const policy_catalog *catalog, const struct record *record,
                        GError **err)
{
    const char *const *values = record->values;

    EACH_RECORD (cluster, catalog->records[KIND_CLUSTER]) {
        const struct ledger_reset reset = {
            cluster->values[ATTR_CLUSTER], values[ATTR_NAME],     values[ATTR_ACCOUNT], values[ATTR_USER],
            values[ATTR_PARTITION],        request->person->user, request->now};

        if ((reset.qos || g_str_equal(values[ATTR_CLUSTER], reset.cluster)) && !usage_reset(request->conn, &reset, err))
            return false;
    }
    return true;
}

/* Deleting a cluster frees its name for another site. */
static bool store(const struct request *request, const policy_catalog *catalog, GError **err)
{
    EACH_ITEM (const struct record, record, catalog->touched) {
        if (record->resets_usage && !reset_usage(request, catalog, record, err))
            return false;
        if (record->kind == KIND_CLUSTER && record->is_deleted)
            db_queue(request->conn,
                     SQL("UPDATE cluster_beacons SET (site, former_site) = (NULL, coalesce(site, former_site))"
                         " WHERE cluster = $1",
                         DB_TEXT(record->values[ATTR_CLUSTER])));
    }
    return store_save(request->conn, catalog, request->person->user ? request->person->user : "(unknown)", request->now,
                      err);
}

static bool is_as_agreed(const AdminEdit *edit, ProtobufCBinaryData digest, GError **err)
{
    if (!edit->has_agreed_plan ||
        (edit->agreed_plan.len == digest.len && memcmp(edit->agreed_plan.data, digest.data, digest.len) == 0))
        return true;
    return error_set(err, ERR__BAD_INPUT, "nothing was changed: another edit has altered the plan since it was shown");
}

static bool plan_and_store(struct request *request, const policy_catalog *catalog, bool matched, GError **err)
{
    const AdminEdit *edit = request->body;
    AdminOutcome *outcome = PB_NEW(request->pool, admin_outcome);
    g_autoptr(GString) report = g_string_new(NULL);
    const ProtobufCBinaryData digest = plan_describe(catalog, report);

    request->reply = outcome;
    if (digest.len == 0) {
        outcome->report = matched ? " Nothing to change: it is already so.\n" : NULL;
        return true;
    }
    if (!is_as_agreed(edit, digest, err) ||
        !live_jobs_review(request->conn, catalog, edit->action == ADMIN_EDIT__ACTION__LOAD ? report : NULL, err))
        return false;
    outcome->report = arena_strdup(request->pool, report->str);
    PB_SET(outcome, plan_digest, digest);
    return edit->plan_only || store(request, catalog, err);
}

policy_catalog *admin_load_catalog(const struct request *request, GError **err)
{
    policy_catalog *catalog = store_load(request->conn, request->pool, ALL_KINDS, err);

    if (!catalog)
        return NULL;
    catalog->editor = request->person;
    catalog->names = request->names;
    catalog->now = arena_printf(request->pool, "%" G_GINT64_FORMAT, request->now);
    catalog->keeps_user_case = list_contains_any_case(request->conf->parameters, "PreserveCaseUser");
    return catalog;
}

bool admin_try_grants(const struct request *request, policy_catalog *catalog, const AdminEdit *edit, GError **err)
{
    struct request trial = *request;
    bool matched;

    if (edit->action != ADMIN_EDIT__ACTION__LOAD || edit->n_grants == 0)
        return error_set(err, ERR__BAD_INPUT, "only a spreadsheet can be tried out");
    trial.body = edit;
    return change(&trial, catalog, NULL, &matched, err);
}

bool admin_handle_edit(struct request *request, GError **err)
{
    const AdminEdit *edit = request->body;
    const bool has_entity = edit->action < ADMIN_EDIT__ACTION__LOAD;
    g_autoptr(admin_command) command = has_entity ? command_of_edit(request, edit, err) : NULL;
    bool matched = false;

    if ((has_entity && !command) || !permission_check_action(request, edit->action, command, err))
        return false;

    g_autoptr(policy_catalog) catalog = admin_load_catalog(request, err);
    return catalog && change(request, catalog, command, &matched, err) &&
           permission_check_changes(request, catalog, err) && check_sites(request, catalog, err) &&
           used_names_check(request, catalog, err) && plan_and_store(request, catalog, matched, err);
}

void admin_reply_to_edit(struct server *server, struct request *request)
{
    const AdminEdit *edit = request->body;
    const AdminOutcome *outcome = request->reply;

    if (outcome->has_plan_digest && !edit->plan_only)
        publisher_reply_when_stored(server->publisher, request);
    else
        server_reply(server, request);
}

bool admin_handle_rollup(struct request *request, GError **err)
{
    const RollRequest *span = request->body;

    return rollup_discard_all(request->conn, span->start_time, err);
}
