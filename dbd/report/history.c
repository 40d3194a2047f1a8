/* The history of jobs, a page at a time. A page is found by its key and is a transaction of its own, so nothing is
 * held while a command prints, and memory does not grow with the answer. */
#include "common/conf/conf.h"
#include "dbd/ledger/state.h"
#include "dbd/report/handlers.h"
#include "dbd/report/job_match.h"
#include "dbd/report/scope.h"

enum {
    RUNS_PER_PAGE = 2000,
    STEPS_PER_PAGE = 4000,
    BYTES_PER_PAGE = 2 << 20,
    BEFORE_ANY_STEP = -100,
};

enum column {
    COLUMN_LEADER,
    COLUMN_PART,
    COLUMN_SERIAL,
    COLUMN_RUN,
    COLUMN_COMPONENT,
    COLUMN_ID,
    COLUMN_STATE,
    COLUMN_END_TIME,
    COLUMN_RECORD,
    COLUMN_ELAPSED,
    COLUMN_USER_TIME,
    COLUMN_SYSTEM_TIME,
    COLUMN_ASSOCIATION,
    COLUMN_QOS,
    COLUMN_WCKEY,
};

struct entry {
    struct run run;
    int64_t serial;
    int64_t run_number;
    int64_t component;
    enum selection selection;
    int64_t after_position; /* the last of its steps that has been listed */
    JobHistory *history;
};

struct listing {
    struct request *request;
    const HistoryQuery *query;
    const job_match *match;
    const ClusterEntry *cluster;
    const ReportCursor *from;
    const struct page_scope *page_scope;
    struct ledger_state ledger;
    GPtrArray *entries;
    HistoryPage *page;
    size_t bytes;
    ReportCursor *next; /* NULL if the cluster has no more */
};

/* A record may be large, so a query stops at the first that would begin beyond a page. */
#define BYTES_BEFORE \
    "coalesce(sum(octet_length(record)) OVER (page GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0)" \
    " AS bytes_before"

#define OF_THIS_RUN " WHERE (cluster, serial, run, component) = (j.cluster, j.serial, j.run, j.component))"

/* The record's own elapsed is right once the run is over, unless it is to be cut to the window or was never closed. */
static void add_elapsed(const struct listing *listing, db_builder *sql)
{
    const HistoryQuery *query = listing->query;

    db_builder_add(
        sql,
        SQL(", CASE WHEN ? OR end_time IS NULL OR state = ? THEN (SELECT coalesce(sum(greatest(0,"
            " least(coalesce(end_time, ?), ?) - greatest(start_time, ?))), 0)::bigint FROM segments" OF_THIS_RUN " END",
            DB_BOOL(query->truncate), DB_INT(JOB_STATE__NODE_FAIL), DB_INT(listing->ledger.as_of),
            DB_INT(query->truncate ? PB_GET(query, end_time, INT64_MAX) : INT64_MAX),
            DB_INT(query->truncate ? query->start_time : 0)));
}

static void add_extras(const HistoryQuery *query, db_builder *sql)
{
    db_builder_add(sql, SQL(!query->with_cpu_times
                                ? ", NULL, NULL"
                                : ", (SELECT sum(user_microseconds)::bigint FROM job_steps" OF_THIS_RUN
                                  ", (SELECT sum(system_microseconds)::bigint FROM job_steps" OF_THIS_RUN));
    db_builder_add(sql, SQL(!query->with_ids
                                ? ", NULL, NULL, NULL"
                                : ", (SELECT id FROM associations WHERE (cluster, account, user_name) = (j.cluster, "
                                  "j.account, j.user_name)"
                                  " AND (partition = j.partition OR partition IS NULL) ORDER BY partition LIMIT 1)"
                                  ", (SELECT id FROM qos WHERE name = j.qos)"
                                  ", (SELECT id FROM wckeys WHERE (cluster, user_name, name) = (j.cluster, "
                                  "j.user_name, ltrim(j.wckey, '*')))"));
}

#define SAME_JOB \
    " AND (other.leader, other.part, other.id) = (job_runs.leader, job_runs.part, job_runs.id)" \
    " AND other.submit_time >= job_runs.submit_time - 86400"

/* A run away from its origin has a row on both clusters. The holder's is the one to show, unless it has not come, or
 * does not know yet that the run is over. An origin has a row for every run, so it can tell which is the last.
 * No cluster gets a row into another's history but for a run that the origin says it was given. */
static void add_one_row_for_each_run(const struct listing *listing, db_builder *sql)
{
    const struct page_scope *page_scope = listing->page_scope;
    const ClusterScope *scope = listing->query->scope;
    struct db_value named = DB_TEXTS(page_scope->named, page_scope->n_named);

    if (!page_scope->is_named)
        db_builder_add(sql, SQL(" AND origin = ANY(?) AND EXISTS (SELECT FROM job_runs AS other"
                                " WHERE (other.cluster, other.holder, other.run)"
                                " = (job_runs.origin, job_runs.cluster, job_runs.run)" SAME_JOB ")",
                                named));
    db_builder_add(sql,
                   SQL(" AND (holder IS NULL OR ((? OR holder = ANY(?)) AND NOT EXISTS (SELECT FROM job_runs AS other"
                       " WHERE (other.cluster, other.origin, other.run) = (job_runs.holder, job_runs.cluster, "
                       "job_runs.run)" SAME_JOB " AND (other.end_time IS NOT NULL OR job_runs.end_time IS NULL))))",
                       DB_BOOL(scope->follow), named));
    db_builder_add(sql,
                   SQL(" AND (origin IS NULL OR end_time IS NOT NULL OR origin <> ALL(?) OR NOT EXISTS (SELECT FROM"
                       " job_runs AS other WHERE other.cluster = job_runs.origin AND other.run = job_runs.run" SAME_JOB
                       " AND other.end_time IS NOT NULL))",
                       named));
    if (!listing->query->duplicates && (scope->follow || page_scope->n_named > 1))
        db_builder_add(sql, SQL(" AND NOT EXISTS (SELECT FROM job_runs AS other"
                                " WHERE other.cluster = coalesce(job_runs.origin, job_runs.cluster)" SAME_JOB
                                " AND other.run > job_runs.run AND other.submit_time <= ?)",
                                DB_INT(PB_GET(listing->query, end_time, INT64_MAX))));
}

static bool is_for_own_jobs(const struct request *request)
{
    const JobFilter *filter = ((const HistoryQuery *)request->body)->filter;

    return scope_is_own(request, filter->users, filter->n_users);
}

/* A page has all the runs of a job or none, so that the last can be told. */
static db_rows *query_runs(const struct listing *listing, GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    /* Left to itself, the planner may sort all that remains for each page, which is quadratic in a long listing. */
    if (listing->from->has_leader)
        db_queue(listing->request->conn, SQL("SET LOCAL enable_sort = off"));
    db_builder_add(sql, SQL("SELECT leader, part, serial, run, component, id, state, end_time, record"));
    add_elapsed(listing, sql);
    add_extras(listing->query, sql);
    db_builder_add(sql, SQL(" FROM (SELECT *, " BYTES_BEFORE " FROM (SELECT * FROM job_runs WHERE cluster = ?",
                            DB_TEXT(listing->cluster->name)));
    if (listing->from->has_leader)
        db_builder_add(sql,
                       SQL(listing->from->has_serial ? " AND (leader, part) >= (?, ?)" : " AND (leader, part) > (?, ?)",
                           DB_INT(listing->from->leader), DB_INT(listing->from->part)));
    job_match_add_conditions(listing->match, sql, listing->cluster->name);
    if (listing->cluster->federation || !listing->page_scope->is_alone)
        add_one_row_for_each_run(listing, sql);
    else
        db_builder_add(sql, SQL(" AND holder IS NULL"));
    if (!is_for_own_jobs(listing->request))
        scope_add_privacy(sql, listing->request, listing->cluster, PRIVATE_JOBS, "ARRAY[account]");
    db_builder_add(sql, SQL(" ORDER BY leader, part FETCH FIRST ? ROWS WITH TIES) AS runs"
                            " WINDOW page AS (ORDER BY leader, part)) AS j"
                            " WHERE bytes_before <= ? ORDER BY leader, part, serial, run",
                            DB_INT(RUNS_PER_PAGE), DB_INT(BYTES_PER_PAGE)));
    return db_query(listing->request->conn, db_binary_results(db_builder_statement(sql)), err);
}

static struct entry *read_entry(arena *pool, const db_rows *rows)
{
    struct entry *entry = ARENA_NEW(pool, struct entry, 1);
    JobHistory *history = PB_NEW(pool, job_history);

    history->view = db_bytes_in(pool, rows, COLUMN_RECORD);
    history->state = (JobState)db_int(rows, COLUMN_STATE);
#define READ(field, column) (history->has_##field = !db_is_null(rows, column), history->field = db_int(rows, column))
    READ(end_time, COLUMN_END_TIME);
    READ(elapsed, COLUMN_ELAPSED);
    READ(user_microseconds, COLUMN_USER_TIME);
    READ(system_microseconds, COLUMN_SYSTEM_TIME);
    READ(association_id, COLUMN_ASSOCIATION);
    READ(qos_id, COLUMN_QOS);
    READ(wckey_id, COLUMN_WCKEY);
#undef READ
    *entry = (struct entry){
        .run = {db_int(rows, COLUMN_ID), db_int(rows, COLUMN_LEADER), db_int(rows, COLUMN_PART), history->view},
        .serial = db_int(rows, COLUMN_SERIAL),
        .run_number = db_int(rows, COLUMN_RUN),
        .component = db_int(rows, COLUMN_COMPONENT),
        .after_position = BEFORE_ANY_STEP,
        .history = history,
    };
    PB_ADD(pool, history, order, entry->run.leader);
    PB_ADD(pool, history, order, entry->run.part);
    PB_ADD(pool, history, order, entry->run_number);
    return entry;
}

/* False if an earlier page had all of the entry. */
static bool resume(struct entry *entry, const ReportCursor *from)
{
    if (!from->has_serial || entry->run.leader != from->leader || entry->run.part != from->part)
        return true;
    if (entry->serial != from->serial || entry->run_number != from->run)
        return entry->serial != from->serial ? entry->serial > from->serial : entry->run_number > from->run;
    entry->after_position = from->position;
    PB_SET(entry->history, steps_only, true);
    return from->has_position;
}

static ReportCursor *cursor_after_job(const struct listing *listing, const struct run *run)
{
    ReportCursor *cursor = PB_NEW(listing->request->pool, report_cursor);

    cursor->cluster = listing->cluster->name;
    PB_SET(cursor, leader, run->leader);
    PB_SET(cursor, part, run->part);
    return cursor;
}

static void stop_after(struct listing *listing, const struct entry *entry)
{
    listing->next = cursor_after_job(listing, &entry->run);
    PB_SET(listing->next, serial, entry->serial);
    PB_SET(listing->next, run, entry->run_number);
    if (entry->history->more_steps)
        PB_SET(listing->next, position, entry->after_position);
}

static void keep_entry(struct listing *listing, struct entry *entry)
{
    GPtrArray *entries = listing->entries;
    const struct entry *last = entries->len > 0 ? entries->pdata[entries->len - 1] : NULL;

    if (!listing->query->duplicates && last && last->run.leader == entry->run.leader &&
        last->run.part == entry->run.part)
        entries->pdata[entries->len - 1] = entry;
    else
        g_ptr_array_add(entries, entry);
    if (entry->selection == SELECT_STEPS && listing->query->with_steps)
        PB_SET(entry->history, steps_only, true);
}

static bool load_entries(struct listing *listing, GError **err)
{
    g_autoptr(db_rows) rows = query_runs(listing, err);
    const struct entry *last = NULL;
    size_t bytes = 0;

    while (rows && db_next(rows)) {
        struct entry *entry = read_entry(listing->request->pool, rows);

        entry->selection = job_match_run(listing->match, &entry->run);
        if (entry->selection != SELECT_NOTHING && resume(entry, listing->from))
            keep_entry(listing, entry);
        last = entry;
        bytes += entry->history->view.len;
    }
    if (last && (db_count(rows) >= RUNS_PER_PAGE || bytes > BYTES_PER_PAGE))
        listing->next = cursor_after_job(listing, &last->run);
    return rows != NULL;
}

/* The columns are the index of the entry, the step's position, its record, and the bytes so far. */
static db_rows *query_steps(const struct listing *listing, GError **err)
{
    size_t count = listing->entries->len;
    int64_t *keys = ARENA_NEW(listing->request->pool, int64_t, 4 * count);

    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = listing->entries->pdata[i];

        keys[i] = entry->serial;
        keys[count + i] = entry->run_number;
        keys[2 * count + i] = entry->component;
        keys[3 * count + i] = entry->after_position;
    }
    const struct db_statement query =
        SQL("SELECT entry - 1, position, record, bytes_before + octet_length(record) FROM (SELECT *, " BYTES_BEFORE
            " FROM (SELECT entry, position, record FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])"
            " WITH ORDINALITY AS j (serial, run, component, after, entry), LATERAL (SELECT position, record"
            " FROM job_steps WHERE (cluster, serial, run, component) = ($1, j.serial, j.run, j.component)"
            " AND position > after ORDER BY position LIMIT $6) AS s ORDER BY entry, position LIMIT $6) AS steps"
            " WINDOW page AS (ORDER BY entry, position)) AS counted WHERE bytes_before <= $7 ORDER BY entry, position",
            DB_TEXT(listing->cluster->name), DB_INTS(keys, count), DB_INTS(keys + count, count),
            DB_INTS(keys + 2 * count, count), DB_INTS(keys + 3 * count, count), DB_INT(STEPS_PER_PAGE),
            DB_INT(BYTES_PER_PAGE));
    return db_query(listing->request->conn, db_binary_results(query), err);
}

static void add_step(struct listing *listing, struct entry *entry, const db_rows *steps)
{
    arena *pool = listing->request->pool;

    entry->after_position = db_int(steps, 1);
    if (entry->selection == SELECT_STEPS && !job_match_step(listing->match, &entry->run, entry->after_position))
        return;
    PB_ADD(pool, entry->history, steps, db_bytes_in(pool, steps, 2));
    listing->bytes += entry->history->steps[entry->history->n_steps - 1].len;
}

static void fill_page(struct listing *listing, db_rows *steps)
{
    bool steps_were_cut = steps && db_count(steps) == STEPS_PER_PAGE;
    bool has_step = steps && db_next(steps);

    for (int64_t index = 0; index < listing->entries->len; index++) {
        struct entry *entry = listing->entries->pdata[index];

        PB_ADD(listing->request->pool, listing->page, jobs, entry->history);
        listing->bytes += entry->history->view.len;
        for (; has_step && db_int(steps, 0) == index; has_step = db_next(steps)) {
            if (listing->bytes > BYTES_PER_PAGE && entry->history->n_steps > 0)
                break;
            add_step(listing, entry, steps);
            steps_were_cut |= db_int(steps, 3) > BYTES_PER_PAGE;
        }
        if (has_step ? db_int(steps, 0) == index : steps_were_cut)
            PB_SET(entry->history, more_steps, true);
        if (entry->history->more_steps || listing->bytes > BYTES_PER_PAGE) {
            stop_after(listing, entry);
            return;
        }
    }
}

static bool list_cluster(struct listing *listing, GError **err)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(db_rows) steps = NULL;

    listing->entries = entries;
    if (!ledger_state_read(listing->request->conn, listing->cluster->name, &listing->ledger, err) ||
        !load_entries(listing, err))
        return false;
    if (listing->query->with_steps && entries->len > 0 && !(steps = query_steps(listing, err)))
        return false;
    listing->page->cluster = listing->cluster->name;
    PB_SET(listing->page, as_of, listing->ledger.as_of);
    fill_page(listing, steps);
    return true;
}

bool report_list_history(struct request *request, GError **err)
{
    const HistoryQuery *query = request->body;
    g_autoptr(job_match) match = job_match_new(query, err);
    struct page_scope page_scope;

    if (!match ||
        !scope_enter(request, query->scope, query->start_time, PB_GET(query, end_time, INT64_MAX), &page_scope, err))
        return false;
    /* As under PrivateData, a job that is named and may not be seen is simply not found. */
    if (!is_for_own_jobs(request) && !scope_check_admission(request, &page_scope, query->filter->n_jobs == 0, err))
        return false;
    struct listing listing = {request,
                              query,
                              match,
                              page_scope.cluster,
                              page_scope.cursor,
                              &page_scope,
                              .page = PB_NEW(request->pool, history_page)};
    request->reply = listing.page;
    if (page_scope.cluster && !list_cluster(&listing, err))
        return false;
    if (query->by_cluster && request->cursor.len == 0) {
        listing.page->other_clusters = page_scope.later;
        listing.page->n_other_clusters = page_scope.n_later;
    }
    if (listing.next)
        request->next_cursor = pb_pack_in(request->pool, listing.next);
    else if (!query->by_cluster && page_scope.n_later > 0)
        request->next_cursor = page_scope.later[0];
    return true;
}
