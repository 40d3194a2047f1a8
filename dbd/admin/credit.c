/* sacctmgr credit and transfer. Each adds records of credit, which are never changed afterwards. */
#include "dbd/admin/actions.h"

#include "common/job/ref.h"
#include "common/text/abbreviation.h"
#include "dbd/allocation/balances.h"
#include "dbd/allocation/eligible.h"
#include "dbd/catalog/value.h"

struct credit {
    struct request *request;
    policy_catalog *catalog;
    const char *allocation, *to, *hours, *job, *cluster, *reason;
};

#define WORD(member) offsetof(struct credit, member)
#define CREDITS (1U << ADMIN_EDIT__ACTION__CREDIT)
#define TRANSFERS (1U << ADMIN_EDIT__ACTION__TRANSFER)

static const struct word {
    const char *names;
    size_t offset;
    enum attribute read_as;
    unsigned actions;
} words[] = {
    {"A*llocation|N*ame|F*rom", WORD(allocation), ATTR_ALLOCATION, CREDITS | TRANSFERS},
    {"T*o", WORD(to), ATTR_ALLOCATION, TRANSFERS},
    {"H*ours", WORD(hours), ATTR_HOURS, CREDITS | TRANSFERS},
    {"J*ob", WORD(job), ATTR_COUNTERPART, CREDITS},
    {"C*luster", WORD(cluster), ATTR_CLUSTER, CREDITS},
    {"R*eason", WORD(reason), ATTR_CREDIT_REASON, CREDITS | TRANSFERS},
};

static bool read_term(struct credit *credit, AdminEdit__Action action, const Term *term, GError **err)
{
    const bool is_bare = term->form == TERM__FORM__BARE;
    const struct word *word = is_bare ? words : KEYWORD_FIND(term->name, words);

    if (!word || !(word->actions & (1U << action)))
        return error_set(err, ERR__BAD_INPUT, "unknown option \"%s\"", term->name);

    const char **value = G_STRUCT_MEMBER_P(credit, word->offset);
    const char *text = is_bare ? term->name : term->value;
    if (*value)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" repeats what has been given already", term->name);
    return value_apply(credit->catalog->pool,
                       (struct clause){word->read_as, is_bare ? TERM__FORM__EQUAL : term->form, text ? text : ""},
                       value, err);
}

/* model has the kind and, if there are any, the counterpart and the refunded job. */
static bool add_entry(const struct credit *credit, const char *name, double hours, struct record model, GError **err)
{
    policy_catalog *catalog = credit->catalog;
    const struct record *allocation = catalog_require(catalog, KIND_ALLOCATION, name, err);
    unsigned count = 0;

    if (!allocation)
        return false;
    double total = value_hours(allocation->values[ATTR_HOURS]) + hours;
    EACH_RECORD (earlier, catalog->records[KIND_CREDIT]) {
        if (g_str_equal(earlier->values[ATTR_ALLOCATION], name)) {
            total += value_hours(earlier->values[ATTR_HOURS]);
            count++;
        }
    }
    if (total < -MIN_HOURS / 2 || total > MAX_HOURS)
        return error_set(err, ERR__BAD_INPUT, "allocation \"%s\" would have %s hours: it may have from 0 to %.0f", name,
                         value_of_hours(catalog->pool, total), MAX_HOURS);
    model.values[ATTR_ALLOCATION] = allocation->values[ATTR_ALLOCATION];
    model.values[ATTR_ENTRY] = arena_printf(catalog->pool, "%u", count + 1);
    model.values[ATTR_ACCOUNT] = allocation->values[ATTR_ACCOUNT];
    model.values[ATTR_HOURS] = value_of_hours(catalog->pool, hours);
    model.values[ATTR_CREATED] = catalog->now;
    model.values[ATTR_CREDITOR] = credit->request->person->user ? credit->request->person->user : "(unknown)";
    model.values[ATTR_CREDIT_REASON] = credit->reason;
    catalog_add(catalog, &model);
    return true;
}

/* A cluster that is out of reach may be spending its slice. */
static double free_hours(const struct request *request, const AllocationView *view)
{
    double hours = allocation_free_hours(view);

    for (size_t i = 0; i < view->n_idle; i++)
        if (!g_ptr_array_find_with_equal_func(request->caught_up, view->idle[i]->cluster, g_str_equal, NULL))
            hours -= view->idle[i]->hours;
    return MAX(hours, 0);
}

static bool transfer(const struct credit *credit, GError **err)
{
    struct request *request = credit->request;
    const double hours = value_hours(credit->hours);

    if (!credit->allocation || !credit->to || hours <= 0 || g_str_equal(credit->allocation, credit->to))
        return error_set(err, ERR__BAD_INPUT, "a transfer takes an allocation, another as To=, and Hours= above 0");
    if (!catalog_require(credit->catalog, KIND_ALLOCATION, credit->allocation, err))
        return false;

    const AllocationPage *page = allocation_balances(request->conn, request->pool, request->now, err);
    if (!page)
        return false;
    const double spare = free_hours(request, allocation_view_named(page, credit->allocation));
    if (hours > spare + MIN_HOURS / 2)
        return error_set(err, ERR__BAD_INPUT,
                         "cannot transfer %s hours from allocation \"%s\": only %s are neither used, reserved nor held "
                         "by a cluster that is out of reach",
                         credit->hours, credit->allocation, value_of_hours(request->pool, spare));
    return add_entry(credit, credit->allocation, -hours,
                     *KEY(CREDIT, [ATTR_CREDIT_KIND] = "Transfer", [ATTR_COUNTERPART] = credit->to), err) &&
           add_entry(credit, credit->to, hours,
                     *KEY(CREDIT, [ATTR_CREDIT_KIND] = "Transfer", [ATTR_COUNTERPART] = credit->allocation), err);
}

/* On each cluster, the latest job by that name that has run. */
static db_rows *query_job(const struct credit *credit, const JobRef *ref, GError **err)
{
    return db_query(credit->request->conn,
                    SQL("SELECT DISTINCT ON (cluster) cluster, serial, state <= $4, $2::text IS NULL AND EXISTS"
                        " (SELECT FROM job_runs AS other WHERE (other.cluster, other.leader, other.submit_time)"
                        " = (job.cluster, job.id, job.submit_time) AND other.serial <> job.serial)"
                        " FROM job_runs AS job WHERE cluster = ANY(ARRAY(SELECT cluster FROM feeds"
                        " WHERE $3::text IS NULL OR cluster = $3)) AND (leader = $1 OR id = $1 AND id <> leader)"
                        " AND CASE WHEN $2 IS NULL THEN id = $1 ELSE leader = $1 AND part::text = $2 END"
                        " AND EXISTS (SELECT FROM segments WHERE (cluster, serial) = (job.cluster, job.serial))"
                        " ORDER BY cluster, serial DESC, run DESC",
                        DB_INT(ref->id), DB_TEXT(ref->tasks), DB_TEXT(credit->cluster), DB_INT(JOB_STATE__SUSPENDED)),
                    err);
}

static bool find_job(struct credit *credit, int64_t *serial, GError **err)
{
    const JobRef *ref = job_ref_parse(credit->job, credit->catalog->pool, err);
    g_autoptr(db_rows) rows = ref ? query_job(credit, ref, err) : NULL;

    if (!rows)
        return false;
    if (ref->has_step || ref->has_component)
        return error_set(err, ERR__BAD_INPUT, "cannot refund %s: it is only part of a job", credit->job);
    if (!db_next(rows))
        return error_set(err, ERR__NOT_FOUND, "cannot refund job %s: no such job has run", credit->job);
    if (db_count(rows) > 1)
        return error_set(err, ERR__BAD_INPUT, "job %s ran on several clusters: name one with Cluster=", credit->job);
    if (db_bool(rows, 3))
        return error_set(err, ERR__BAD_INPUT, "job %s is an array: name one task, as in %s_1", credit->job,
                         credit->job);
    if (db_bool(rows, 2))
        return error_set(err, ERR__BAD_INPUT, "cannot refund job %s: it has not ended", credit->job);
    credit->cluster = db_text_in(credit->catalog->pool, rows, 0);
    *serial = db_int(rows, 1);
    return true;
}

/* Each allocation gets back what was drawn from it. What drew on none goes to the one that is named, if that is above
 * the job's account. */
static bool refund(struct credit *credit, GError **err)
{
    int64_t serial = 0;

    if (!find_job(credit, &serial, err))
        return false;

    const char *job = arena_printf(credit->catalog->pool, "%s/%" G_GINT64_FORMAT, credit->cluster, serial);
    EACH_RECORD (earlier, credit->catalog->records[KIND_CREDIT])
        if (g_strcmp0(earlier->values[ATTR_REFUNDED], job) == 0)
            return error_set(err, ERR__EXISTS, "job %s has been refunded already", credit->job);

    g_autoptr(db_rows) rows =
        db_query(credit->request->conn,
                 SQL("SELECT name, sum(billing * usage_factor * (segments.end_time - segments.start_time)) / 3600"
                     " FROM segments JOIN charges ON charges.id = charge JOIN budgets ON budgets.id = budget"
                     " AND (budget, charges.cluster) IN (" LEASED_CLUSTERS ")"
                     " OR budget IS NULL AND name = $3 AND account = ANY(account_path)"
                     " WHERE segments.cluster = $1 AND serial = $2 GROUP BY name ORDER BY name",
                     DB_TEXT(credit->cluster), DB_INT(serial), DB_TEXT(credit->allocation)),
                 err);
    const struct record model =
        *KEY(CREDIT, [ATTR_CREDIT_KIND] = "Refund", [ATTR_COUNTERPART] = credit->job, [ATTR_REFUNDED] = job);
    bool paid = false;
    while (rows && db_next(rows)) {
        paid |= !credit->allocation || g_str_equal(credit->allocation, db_text(rows, 0));
        if (!add_entry(credit, db_text(rows, 0), db_real(rows, 1), model, err))
            return false;
    }
    if (!rows || paid)
        return paid;
    return credit->allocation
               ? error_set(err, ERR__BAD_INPUT, "allocation \"%s\" did not pay for job %s", credit->allocation,
                           credit->job)
               : error_set(err, ERR__BAD_INPUT, "job %s drew on no allocation: name the one to credit", credit->job);
}

bool action_credit(struct request *request, policy_catalog *catalog, GError **err)
{
    const AdminEdit *edit = request->body;
    struct credit credit = {request, catalog};

    for (size_t i = 0; i < edit->n_conditions; i++)
        if (!read_term(&credit, edit->action, edit->conditions[i], err))
            return false;
    if (!credit.reason)
        return error_set(err, ERR__BAD_INPUT, "say why, with Reason=");
    if (edit->action == ADMIN_EDIT__ACTION__TRANSFER)
        return transfer(&credit, err);
    if (credit.job && !credit.hours)
        return refund(&credit, err);
    if (!credit.allocation || value_hours(credit.hours) == 0 || credit.job || credit.cluster)
        return error_set(err, ERR__BAD_INPUT, "a credit takes an allocation and Hours= other than 0, or else Job=");
    return add_entry(&credit, credit.allocation, value_hours(credit.hours), *KEY(CREDIT, [ATTR_CREDIT_KIND] = "Credit"),
                     err);
}
