/* Slurm's rules for sacct's window, states and job ids. */
#include "dbd/report/job_match.h"

#include "common/text/hostlist.h"
#include "common/text/indexset.h"
#include "dbd/history/records.h"
#include "dbd/report/scope.h"

struct wanted {
    const JobRef *ref;
    bitmap *tasks; /* if it names any */
};

struct job_match {
    const HistoryQuery *query;
    GPtrArray *wanted; /* struct wanted, by id */
    GArray *ids;       /* int64_t */
    int64_t first_part;
    int64_t last_part;
    GHashTable *nodes; /* a set of names */
};

static void free_wanted(void *item)
{
    struct wanted *wanted = item;

    g_clear_pointer(&wanted->tasks, bitmap_free);
    g_free(wanted);
}

static int compare_wanted(const void *left, const void *right)
{
    uint32_t one = (*(struct wanted *const *)left)->ref->id;
    uint32_t other = (*(struct wanted *const *)right)->ref->id;

    return (one > other) - (one < other);
}

static bool add_wanted(job_match *match, const JobRef *ref, GError **err)
{
    struct wanted *wanted = g_new0(struct wanted, 1);
    int64_t id = ref->id;

    wanted->ref = ref;
    g_ptr_array_add(match->wanted, wanted);
    g_array_append_val(match->ids, id);
    if (ref->tasks && !(wanted->tasks = indexset_parse(ref->tasks, INDEXSET_LIMIT, err)))
        return error_prefix(err, "job %u", ref->id);
    match->first_part = MIN(match->first_part, wanted->tasks ? (int64_t)bitmap_next(wanted->tasks, 0) : 0);
    match->last_part = MAX(match->last_part, wanted->tasks ? (int64_t)bitmap_last(wanted->tasks) : INT64_MAX);
    return true;
}

job_match *job_match_new(const HistoryQuery *query, GError **err)
{
    g_autoptr(job_match) match = g_new(job_match, 1);

    *match = (job_match){
        query, g_ptr_array_new_with_free_func(free_wanted), g_array_new(false, false, sizeof(int64_t)), INT64_MAX,
        0,     g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < query->filter->n_jobs; i++)
        if (!add_wanted(match, query->filter->jobs[i], err))
            return NULL;
    g_ptr_array_sort(match->wanted, compare_wanted);
    for (size_t i = 0; i < query->filter->n_nodes; i++)
        g_hash_table_add(match->nodes, (void *)query->filter->nodes[i]);
    return g_steal_pointer(&match);
}

void job_match_free(job_match *match)
{
    g_ptr_array_unref(match->wanted);
    g_array_unref(match->ids);
    g_hash_table_unref(match->nodes);
    g_free(match);
}

/* A state that is left at the very moment asked about is over. One that is entered in a longer window counts, however
 * soon it is left. */
static void add_stay(db_builder *sql, const char *entered, const char *left, int64_t start, int64_t end)
{
    g_autofree char *condition =
        g_strdup_printf("(%s <= ? AND (%s IS NULL OR %s > ? OR %s >= ?))", entered, left, left, entered);

    db_builder_add(sql, SQL(condition, DB_INT(end), DB_INT(start), DB_INT(start < end ? start : INT64_MAX)));
}

/* A suspension is a gap after one of the run's segments. */
static void add_suspended(db_builder *sql, int64_t start, int64_t end)
{
    db_builder_add(sql,
                   SQL("EXISTS (SELECT FROM (SELECT s.end_time AS paused, lead(s.start_time, 1, CASE WHEN state = ?"
                       " THEN 9223372036854775807 END) OVER (ORDER BY index) AS resumed FROM segments AS s"
                       " WHERE (s.cluster, s.serial, s.run, s.component)"
                       " = (job_runs.cluster, job_runs.serial, job_runs.run, job_runs.component)) AS gaps"
                       " WHERE paused <= ? AND resumed > greatest(paused, ?))",
                       DB_INT(JOB_STATE__SUSPENDED), DB_INT(end), DB_INT(start)));
}

static void add_state(db_builder *sql, JobState state, int64_t start, int64_t end)
{
    if (state == JOB_STATE__PENDING)
        add_stay(sql, "eligible_time", "coalesce(start_time, end_time)", start, end);
    else if (state == JOB_STATE__RUNNING)
        add_stay(sql, "start_time", "end_time", start, end);
    else if (state == JOB_STATE__SUSPENDED)
        add_suspended(sql, start, end);
    else
        db_builder_add(sql, SQL("(state = ? AND end_time <= ?)", DB_INT(state), DB_INT(end)));
}

static void add_window(const HistoryQuery *query, db_builder *sql)
{
    const JobFilter *filter = query->filter;
    int64_t end = PB_GET(query, end_time, INT64_MAX - 1);

    db_builder_add(sql, SQL(" AND (end_time IS NULL OR end_time >= ?) AND (", DB_INT(query->start_time)));
    for (size_t i = 0; i < filter->n_states; i++) {
        db_builder_add(sql, SQL(i > 0 ? " OR " : ""));
        add_state(sql, filter->states[i], query->start_time, end);
    }
    if (filter->n_states == 0)
        db_builder_add(sql,
                       SQL(filter->n_jobs ? "submit_time <= ?" : "least(eligible_time, start_time) <= ?", DB_INT(end)));
    db_builder_add(sql, SQL(")"));
}

static void add_ids(const job_match *match, db_builder *sql, const char *cluster)
{
    struct db_value ids = DB_INTS((const int64_t *)(void *)match->ids->data, match->ids->len);

    db_builder_add(
        sql, SQL(" AND ((leader = ANY(?) AND (part BETWEEN ? AND ? OR part = ?)) OR (id = ANY(?) AND id <> leader)",
                 ids, DB_INT(match->first_part), DB_INT(match->last_part), DB_INT(PART_WAITING_TASKS), ids));
    if (match->query->whole_het_jobs)
        db_builder_add(sql, SQL(" OR leader = ANY(ARRAY(SELECT leader FROM job_runs"
                                " WHERE cluster = ? AND id = ANY(?) AND id <> leader AND component > 0))",
                                DB_TEXT(cluster), ids));
    db_builder_add(sql, SQL(")"));
}

static void add_range(db_builder *sql, const char *condition, const CountRange *range)
{
    if (range)
        db_builder_add(sql, SQL(condition, DB_INT(range->min), DB_INT(range->max)));
}

static void add_lists(const HistoryQuery *query, db_builder *sql)
{
    const JobFilter *filter = query->filter;

    scope_add_names(sql, "user_name", DB_TEXTS(filter->users, filter->n_users));
    scope_add_names(sql, "account", DB_TEXTS(filter->accounts, filter->n_accounts));
    scope_add_names(sql, "name", DB_TEXTS(filter->names, filter->n_names));
    scope_add_names(sql, "qos", DB_TEXTS(filter->qos, filter->n_qos));
    scope_add_names(sql, "wckey", DB_TEXTS(filter->wckeys, filter->n_wckeys));
    scope_add_names(sql, "reason", DB_TEXTS(query->reasons, query->n_reasons));
    scope_add_names(sql, "gid", DB_INTS(query->gids, query->n_gids));
    if (filter->n_partitions > 0)
        db_builder_add(
            sql, SQL(" AND string_to_array(partition, ',') && ?", DB_TEXTS(filter->partitions, filter->n_partitions)));
    if (query->n_features > 0)
        db_builder_add(sql, SQL(" AND regexp_split_to_array(features, '[][&|,()*]') @> ?",
                                DB_TEXTS(query->features, query->n_features)));
    if (query->n_associations > 0)
        db_builder_add(sql, SQL(" AND (cluster, account, user_name) IN"
                                " (SELECT cluster, account, user_name FROM associations WHERE id = ANY(?::bigint[]))",
                                DB_INTS(query->associations, query->n_associations)));
}

void job_match_add_conditions(const job_match *match, db_builder *sql, const char *cluster)
{
    const HistoryQuery *query = match->query;

    add_window(query, sql);
    if (match->ids->len > 0)
        add_ids(match, sql, cluster);
    add_lists(query, sql);
    add_range(sql, " AND node_count BETWEEN ? AND ?", query->node_count);
    add_range(sql, " AND cpu_count BETWEEN ? AND ?", query->cpu_count);
    add_range(sql, " AND time_limit BETWEEN ? AND ?", query->time_limit);
    if (query->has_backfilled)
        db_builder_add(sql, SQL(" AND start_time IS NOT NULL AND backfilled = ?", DB_BOOL(query->backfilled)));
}

static bool has_task(const ArrayView *array, const bitmap *tasks)
{
    if (!array || array->has_task)
        return array && bitmap_test(tasks, array->task);
    g_autoptr(bitmap) waiting = indexset_parse(array->pending, INDEXSET_LIMIT, NULL);
    return waiting && bitmap_intersects(waiting, tasks);
}

static bool names_run(const HistoryQuery *query, const struct wanted *wanted, const JobView *job, int64_t leader)
{
    const JobRef *ref = wanted->ref;

    if (wanted->tasks)
        return ref->id == leader && has_task(job->array, wanted->tasks);
    if (job->has_het_id && query->whole_het_jobs)
        return true;
    if (ref->has_component)
        return ref->id == leader && ref->component == job->component;
    return ref->id == job->id || (ref->id == leader && !(job->has_het_id && query->has_whole_het_jobs));
}

/* The index of the first wanted job whose id is not below this one. */
static unsigned first_wanted(const job_match *match, int64_t id)
{
    unsigned low = 0;

    for (unsigned high = match->wanted->len; low < high;) {
        unsigned middle = low + (high - low) / 2;

        if (((const struct wanted *)match->wanted->pdata[middle])->ref->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* With a position, only the references to that step count, beside those to the whole run. */
static enum selection select_by_id(const job_match *match, const struct run *run, const JobView *job,
                                   const int64_t *position)
{
    /* A task is named by its own id or its array's. The ids of a heterogeneous job's components are consecutive. */
    const int64_t ranges[][2] = {{run->leader, run->leader + MAX(job->component_count, 1) - 1}, {run->id, run->id}};
    enum selection best = SELECT_NOTHING;

    for (size_t range = 0; range < G_N_ELEMENTS(ranges); range++) {
        for (unsigned i = first_wanted(match, ranges[range][0]); i < match->wanted->len; i++) {
            const struct wanted *wanted = match->wanted->pdata[i];

            if (wanted->ref->id > ranges[range][1])
                break;
            if (!names_run(match->query, wanted, job, run->leader))
                continue;
            if (!wanted->ref->has_step)
                return SELECT_ALL;
            if (!position || *position == records_step_position(wanted->ref->step))
                best = SELECT_STEPS;
        }
    }
    return best;
}

static bool ran_on_wanted_node(const job_match *match, const JobView *job)
{
    g_autoptr(GPtrArray) nodes = hostlist_expand(job->nodes ? job->nodes : "", NULL);

    for (unsigned i = 0; nodes && i < nodes->len; i++)
        if (g_hash_table_contains(match->nodes, nodes->pdata[i]))
            return true;
    return false;
}

static enum selection select_run(const job_match *match, const struct run *run, const int64_t *position)
{
    bool by_node = g_hash_table_size(match->nodes) > 0;

    if (!by_node && match->wanted->len == 0)
        return SELECT_ALL;
    g_autoptr(arena) pool = arena_new();
    const JobView *job = pb_unpack_lenient(pool, &job_view__descriptor, run->record, NULL);
    if (!job || (by_node && !ran_on_wanted_node(match, job)))
        return SELECT_NOTHING;
    return match->wanted->len > 0 ? select_by_id(match, run, job, position) : SELECT_ALL;
}

enum selection job_match_run(const job_match *match, const struct run *run)
{
    return select_run(match, run, NULL);
}

bool job_match_step(const job_match *match, const struct run *run, int64_t position)
{
    return select_run(match, run, &position) != SELECT_NOTHING;
}
