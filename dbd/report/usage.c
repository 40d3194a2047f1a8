/* Use by account path, user and wckey, a cluster to a page. sreport makes each of its reports from these rows. */
#include "common/conf/conf.h"
#include "dbd/ledger/reservation_periods.h"
#include "dbd/report/capacity.h"
#include "dbd/report/handlers.h"
#include "dbd/report/reservations.h"
#include "dbd/report/scope.h"
#include "dbd/server/access.h"

enum {
    MAX_RESOURCES = 100
};

struct survey {
    struct request *request;
    const UsageQuery *query;
    const ClusterEntry *cluster;
    struct window window;
    struct ledger_state ledger;
    UsagePage *page;
};

static void add_resource(const struct survey *survey, const char *name)
{
    ResourceTime *resource = PB_NEW(survey->request->pool, resource_time);

    resource->name = name;
    PB_ADD(survey->request->pool, survey->page, resources, resource);
}

static bool choose_resources(const struct survey *survey, GError **err)
{
    const UsageQuery *query = survey->query;
    g_autoptr(db_rows) known =
        db_query(survey->request->conn, SQL("SELECT name FROM trackable_resources ORDER BY id"), err);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    if (!known)
        return false;
    while (db_next(known)) {
        g_hash_table_add(names, (void *)db_text(known, 0));
        if (query->n_resources == 0)
            add_resource(survey, db_text_in(survey->request->pool, known, 0));
    }
    for (size_t i = 0; i < query->n_resources; i++) {
        if (!g_hash_table_contains(names, query->resources[i]))
            return error_set(err, ERR__NOT_FOUND, "no cluster tracks the resource \"%s\"", query->resources[i]);
        add_resource(survey, query->resources[i]);
    }
    return survey->page->n_resources <= MAX_RESOURCES ||
           error_set(err, ERR__TOO_LARGE, "cannot report on more than %d resources at once", MAX_RESOURCES);
}

/* Appends a subquery of a charge and the seconds of each resource. */
static void add_use_by_charge(const struct survey *survey, db_builder *sql)
{
    const UsagePage *page = survey->page;
    const char **names = ARENA_NEW(survey->request->pool, const char *, page->n_resources);

    db_builder_add(sql, SQL("(SELECT charge"));
    for (size_t i = 0; i < page->n_resources; i++) {
        names[i] = page->resources[i]->name;
        db_builder_add(sql, SQL(", sum(seconds) FILTER (WHERE resource = ?)", DB_TEXT(names[i])));
    }
    db_builder_add(sql, SQL(" FROM (SELECT charge, resource, seconds FROM "));
    sums_add_usage(sql, &survey->ledger, survey->window);
    db_builder_add(sql, SQL(" AS used UNION ALL "));
    reservation_periods_add_idle(sql, &survey->ledger, survey->window);
    db_builder_add(sql, SQL(") AS parts WHERE resource = ANY(?) AND seconds > 0 GROUP BY charge)",
                            DB_TEXTS(names, page->n_resources)));
}

/* Appends a subquery of a charge, a job size, a count of jobs and their seconds. */
static void add_use_by_size(const struct survey *survey, db_builder *sql)
{
    const UsageQuery *query = survey->query;
    const char *resource = survey->page->resources[0]->name;
    struct ledger_state ledger = survey->ledger;

    if (query->n_partitions + query->n_gids + query->n_jobs > 0)
        ledger.rolled_until = NOT_ROLLED;
    db_builder_add(sql, SQL("(SELECT charge, size, sum(jobs::float8) AS jobs, sum(seconds::float8) AS seconds FROM ("));
    sums_add_sizes(sql, &ledger, survey->window, resource);
    db_builder_add(sql, SQL(" UNION ALL "));
    sums_add_continued(sql, &ledger, survey->window, resource);
    db_builder_add(sql, SQL(") AS parts WHERE size > 0"));
    scope_add_names(sql, "partition", DB_TEXTS(query->partitions, query->n_partitions));
    if (query->n_gids > 0 || query->n_jobs > 0) {
        db_builder_add(sql, SQL(" AND (serial, run, component) IN (SELECT serial, run, component FROM job_runs"
                                " WHERE cluster = ?",
                                DB_TEXT(ledger.cluster)));
        scope_add_names(sql, "gid", DB_INTS(query->gids, query->n_gids));
        scope_add_names(sql, "id", DB_INTS(query->jobs, query->n_jobs));
        db_builder_add(sql, SQL(")"));
    }
    db_builder_add(sql, SQL(" GROUP BY charge, size)"));
}

static void add_wanted_charges(const struct survey *survey, db_builder *sql)
{
    const UsageQuery *query = survey->query;

    db_builder_add(sql, SQL(" AS use JOIN charges ON id = charge WHERE true"));
    scope_add_names(sql, "user_name", DB_TEXTS(query->users, query->n_users));
    scope_add_names(sql, "wckey", DB_TEXTS(query->wckeys, query->n_wckeys));
    if (query->n_accounts > 0)
        db_builder_add(sql,
                       SQL(" AND ARRAY['root'] || account_path && ?", DB_TEXTS(query->accounts, query->n_accounts)));
    scope_add_privacy(sql, survey->request, survey->cluster, PRIVATE_USAGE, "account_path");
}

static db_rows *query_use(const struct survey *survey, GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    if (survey->query->shape == USAGE_QUERY__SHAPE__BY_JOB_SIZE) {
        db_builder_add(
            sql, SQL("SELECT account_path, NULL, wckey, size, sum(jobs)::bigint, NULL, sum(seconds) * size FROM "));
        add_use_by_size(survey, sql);
        add_wanted_charges(survey, sql);
        scope_add_privacy(sql, survey->request, survey->cluster, PRIVATE_JOBS, "account_path");
        db_builder_add(sql, SQL(" GROUP BY account_path, wckey, size"));
    } else {
        db_builder_add(sql, SQL("SELECT account_path, nullif(user_name, ''), wckey, 0, 0, use.* FROM "));
        add_use_by_charge(survey, sql);
        add_wanted_charges(survey, sql);
        db_builder_add(sql, SQL(" ORDER BY first_used DESC, id"));
    }
    return sums_query(survey->request->conn, db_builder_statement(sql), err);
}

static bool load_rows(const struct survey *survey, GError **err)
{
    enum {
        PATH,
        USER,
        WCKEY,
        SIZE,
        JOBS,
        CHARGE,
        FIRST_SECONDS
    };
    arena *pool = survey->request->pool;
    g_autoptr(db_rows) rows = query_use(survey, err);

    while (rows && db_next(rows)) {
        UsageRow *row = PB_NEW(pool, usage_row);

        row->account_path = db_texts_in(pool, rows, PATH, &row->n_account_path);
        row->user = db_text_in(pool, rows, USER);
        row->wckey = db_text_in(pool, rows, WCKEY);
        PB_SET(row, job_size, (uint64_t)db_int(rows, SIZE));
        PB_SET(row, jobs, (uint64_t)db_int(rows, JOBS));
        for (size_t i = 0; i < survey->page->n_resources; i++)
            PB_ADD(pool, row, seconds, db_real(rows, FIRST_SECONDS + (int)i));
        PB_ADD(pool, survey->page, rows, row);
    }
    return rows != NULL;
}

static bool survey_cluster(struct survey *survey, GError **err)
{
    db *conn = survey->request->conn;
    UsagePage *page = survey->page;
    bool is_whole = survey->query->shape == USAGE_QUERY__SHAPE__WHOLE_CLUSTER;

    page->cluster = survey->cluster->name;
    page->federation = survey->cluster->federation;
    if (!ledger_state_read(conn, page->cluster, &survey->ledger, err) || !choose_resources(survey, err))
        return false;
    for (size_t i = 0; i < page->n_resources; i++)
        if (!capacity_measure(conn, &survey->ledger, survey->window, page->resources[i], err) ||
            (is_whole && (!capacity_divide(conn, &survey->ledger, survey->window, page->resources[i], err) ||
                          !reservations_divide(conn, &survey->ledger, survey->window, page->resources[i], err))))
            return false;
    if (survey->query->shape == USAGE_QUERY__SHAPE__BY_RESERVATION)
        return reservations_list(survey->request, survey->cluster, &survey->ledger, survey->window, page, err);
    return is_whole || load_rows(survey, err);
}

bool report_list_usage(struct request *request, GError **err)
{
    const UsageQuery *query = request->body;
    struct window window = {CLAMP(query->start_time, 0, UINT32_MAX), CLAMP(query->end_time, 0, UINT32_MAX)};
    struct page_scope page_scope;

    if (window.start >= window.end)
        return error_set(err, ERR__BAD_INPUT, "the period must end after it starts");
    if (query->shape == USAGE_QUERY__SHAPE__BY_JOB_SIZE && query->n_resources != 1)
        return error_set(err, ERR__BAD_INPUT, "a report of job sizes takes one resource");
    if (!scope_enter(request, query->scope, window.start, window.end - 1, &page_scope, err) ||
        !scope_check_admission(request, &page_scope, !scope_is_own(request, query->users, query->n_users), err))
        return false;
    struct survey survey = {request, query, page_scope.cluster, window, .page = PB_NEW(request->pool, usage_page)};
    request->reply = survey.page;
    if (page_scope.n_later > 0)
        request->next_cursor = page_scope.later[0];
    if (!page_scope.cluster)
        return true;
    if (query->shape == USAGE_QUERY__SHAPE__WHOLE_CLUSTER &&
        !access_check_open(request, page_scope.cluster->name, page_scope.is_alone ? err : NULL))
        return !page_scope.is_alone;
    return survey_cluster(&survey, err);
}
