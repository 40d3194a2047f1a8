/* A job or step is stored as the packed message that the controller sent, beside the columns that queries select by. */
#include "dbd/history/records.h"

#include "common/base/limits.h"
#include "common/job/state.h"
#include "common/text/indexset.h"
#include "dbd/db/upsert.h"
#include "dbd/ledger/days.h"
#include "dbd/ledger/resources.h"
#include "dbd/ledger/rollup.h"

static const struct db_column job_columns[] = {
    {"cluster", "text"},       {"serial", "bigint"},
    {"run", "bigint"},         {"component", "bigint"},
    {"id", "bigint"},          {"leader", "bigint"},
    {"part", "bigint"},        {"state", "bigint"},
    {"submit_time", "bigint"}, {"eligible_time", "bigint"},
    {"start_time", "bigint"},  {"end_time", "bigint"},
    {"gid", "bigint"},         {"node_count", "bigint"},
    {"cpu_count", "bigint"},   {"time_limit", "bigint"},
    {"user_name", "text"},     {"account", "text"},
    {"partition", "text"},     {"qos", "text"},
    {"wckey", "text"},         {"name", "text"},
    {"reason", "text"},        {"features", "text"},
    {"backfilled", "boolean"}, {"origin", "text"},
    {"holder", "text"},        {"job_count", "bigint"},
    {"record", "bytea"},
};
static const struct db_table job_table = {"job_runs", job_columns, G_N_ELEMENTS(job_columns), 4};

static const struct db_column step_columns[] = {
    {"cluster", "text"},
    {"serial", "bigint"},
    {"run", "bigint"},
    {"component", "bigint"},
    {"position", "bigint"},
    {"end_time", "bigint"},
    {"user_microseconds", "bigint"},
    {"system_microseconds", "bigint"},
    {"record", "bytea"},
};
static const struct db_table step_table = {"job_steps", step_columns, G_N_ELEMENTS(step_columns), 5};

struct records {
    db *conn;
    const struct ledger_state *ledger;
    arena *pool;
    db_upsert *jobs;
    db_upsert *steps;
    int64_t earliest; /* from which the days are to be dropped */
};

records *records_new(db *conn, const struct ledger_state *ledger)
{
    records *rows = g_new(records, 1);

    *rows = (records){conn,     ledger, arena_new(), db_upsert_new(conn, &job_table), db_upsert_new(conn, &step_table),
                      INT64_MAX};
    return rows;
}

void records_free(records *rows)
{
    db_upsert_free(rows->steps);
    db_upsert_free(rows->jobs);
    arena_free(rows->pool);
    g_free(rows);
}

void records_queue(records *rows)
{
    db_upsert_queue(rows->jobs);
    db_upsert_queue(rows->steps);
    days_discard(rows->conn, rows->ledger, rows->earliest);
}

static bool is_spent_array(const JobView *job)
{
    return job->array && !job->array->has_task && !(job->array->pending && *job->array->pending);
}

uint32_t records_leader(const JobView *job)
{
    return job->array ? job->array->id : PB_GET(job, het_id, job->id);
}

uint32_t records_part(const JobView *job)
{
    return job->array ? PB_GET(job->array, task, PART_WAITING_TASKS) : job->component;
}

static int64_t job_count(const JobView *job)
{
    const char *waiting = job->array && !job->array->has_task ? job->array->pending : NULL;
    g_autoptr(bitmap) tasks = waiting ? indexset_parse(waiting, INDEXSET_LIMIT, NULL) : NULL;

    return tasks ? (int64_t)bitmap_count(tasks) : 1;
}

static int64_t waited_from(const JobView *job)
{
    return MIN(job->submit_time, PB_GET(job, eligible_time, INT64_MAX));
}

/* Until they have come, a job's start and end are forecasts. */
static struct db_value start_of(const JobView *job)
{
    return job->state == JOB_STATE__PENDING ? DB_NULL : DB_FIELD(job, start_time);
}

static struct db_value end_of(const JobView *job, bool has_ended)
{
    return has_ended ? DB_INT(PB_GET(job, end_time, job->submit_time)) : DB_NULL;
}

/* Most updates of an old job say that it has started or ended just now, which changes none of the days that are summed.
 */
static void discard_days_if_changed(const records *rows, const JobView *job)
{
    if (waited_from(job) >= rows->ledger->rolled_until)
        return;
    db_queue(
        rows->conn,
        SQL("DELETE FROM days WHERE cluster = $1 AND start_time > $2 AND NOT EXISTS (SELECT FROM job_runs"
            " WHERE (cluster, serial, run, component) = ($1, $3, $4, $5) AND (submit_time, eligible_time, cpu_count,"
            " account, holder, least(start_time, $6), least(coalesce(start_time, end_time), $6))"
            " IS NOT DISTINCT FROM ($7, $8, $9, $10, $11, least($12::bigint, $6), least(coalesce($12, $13), $6))"
            " AND job_count = $14)",
            DB_TEXT(rows->ledger->cluster), DB_INT(MAX(waited_from(job), 0) - DAY), DB_INT(job->serial),
            DB_INT(job->run), DB_INT(job->component), DB_INT(rows->ledger->rolled_until), DB_FIELD(job, submit_time),
            DB_FIELD(job, eligible_time), DB_FIELD(job, cpu_count), DB_TEXT(job->spec ? job->spec->account : NULL),
            DB_TEXT(job->stand_in ? job->cluster : NULL), start_of(job), end_of(job, job_state_is_final(job->state)),
            DB_INT(job_count(job))));
}

static void add_job(records *rows, const JobView *job, bool has_ended)
{
    const char *cluster = rows->ledger->cluster;
    const JobSpec *spec = job->spec ? job->spec : PB_NEW(rows->pool, job_spec);

    if (is_spent_array(job)) {
        rows->earliest = MIN(rows->earliest, waited_from(job));
        db_upsert_queue(rows->jobs);
        db_queue(rows->conn, SQL("DELETE FROM job_runs WHERE cluster = $1 AND serial = $2 AND part = $3",
                                 DB_TEXT(cluster), DB_INT(job->serial), DB_INT(records_part(job))));
        return;
    }
    const struct db_value values[G_N_ELEMENTS(job_columns)] = {
        DB_TEXT(cluster),
        DB_INT(job->serial),
        DB_INT(job->run),
        DB_INT(job->component),
        DB_INT(job->id),
        DB_INT(records_leader(job)),
        DB_INT(records_part(job)),
        DB_INT(job->state),
        DB_FIELD(job, submit_time),
        DB_FIELD(job, eligible_time),
        start_of(job),
        end_of(job, has_ended),
        DB_FIELD(job, gid),
        DB_FIELD(job, node_count),
        DB_FIELD(job, cpu_count),
        DB_FIELD(spec, time_limit),
        DB_TEXT(job->user),
        DB_TEXT(spec->account),
        DB_TEXT(job->partition),
        DB_TEXT(spec->qos),
        DB_TEXT(spec->wckey),
        DB_TEXT(spec->name),
        DB_TEXT(job->reason),
        DB_TEXT(spec->features),
        DB_TEXT(job->backfilled ? "t" : "f"),
        DB_TEXT(!job->stand_in && g_strcmp0(job->origin, cluster) ? job->origin : NULL),
        DB_TEXT(job->stand_in ? job->cluster : NULL),
        DB_INT(job_count(job)),
        DB_BYTES(pb_pack_in(rows->pool, job))};
    db_upsert_add(rows->jobs, values);
}

void records_add_job(records *rows, const JobView *job)
{
    discard_days_if_changed(rows, job);
    add_job(rows, job, job_state_is_final(job->state));
}

void records_add_ended_job(records *rows, const JobView *job)
{
    rows->earliest = MIN(rows->earliest, waited_from(job));
    add_job(rows, job, true);
}

int64_t records_step_position(uint32_t step_id)
{
    if (step_id == SPECIAL_STEP__BATCH)
        return -2;
    return step_id == SPECIAL_STEP__EXTERN ? -1 : (int64_t)step_id;
}

void records_add_step(records *rows, const StepView *step)
{
    const StepUsage *usage = step->usage ? step->usage : PB_NEW(rows->pool, step_usage);
    const struct db_value values[G_N_ELEMENTS(step_columns)] = {
        DB_TEXT(rows->ledger->cluster),
        DB_INT(step->serial),
        DB_INT(step->run),
        DB_INT(step->component),
        DB_INT(records_step_position(step->id)),
        job_state_is_final(step->state) ? DB_FIELD(step, end_time) : DB_NULL,
        DB_INT(usage->user_microseconds),
        DB_INT(usage->system_microseconds),
        DB_BYTES(pb_pack_in(rows->pool, step))};

    db_upsert_add(rows->steps, values);
}

void records_add_outage(records *rows, const Outage *outage)
{
    struct tres_list resources = TRES_LIST(outage, resources);

    rows->earliest = MIN(rows->earliest, outage->start_time);
    db_queue(rows->conn,
             SQL("INSERT INTO outages (cluster, node, start_time, end_time, state, reason, user_name,"
                 " resource_names, resource_counts) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
                 " ON CONFLICT (cluster, node, start_time) DO UPDATE SET (end_time, state, reason, user_name,"
                 " resource_names, resource_counts) = ($4, $5, $6, $7, $8, $9)",
                 DB_TEXT(rows->ledger->cluster), DB_TEXT(outage->node), DB_INT(outage->start_time),
                 DB_FIELD(outage, end_time), DB_TEXT(outage->state), DB_TEXT(outage->reason), DB_TEXT(outage->user),
                 resources_names(rows->pool, resources), resources_counts(rows->pool, resources)));
}

/* A run that goes on at a site which remains is not over, and its holder's row will say how it ends. */
#define UNLESS_HELD_ELSEWHERE \
    " AND NOT ($4 AND EXISTS (SELECT FROM job_runs AS other WHERE other.cluster NOT IN (" CLOSED_CLUSTERS ")" \
    " AND (other.cluster, other.origin, other.leader, other.part, other.run)" \
    " = (job_runs.holder, job_runs.cluster, job_runs.leader, job_runs.part, job_runs.run)))"

void records_close_open(db *conn, const struct ledger_state *ledger)
{
    db_queue(conn, SQL("UPDATE job_runs SET state = $3, end_time = greatest(start_time, $2)"
                       " WHERE cluster = $1 AND end_time IS NULL AND start_time IS NOT NULL" UNLESS_HELD_ELSEWHERE,
                       DB_TEXT(ledger->cluster), DB_INT(ledger->as_of), DB_INT(JOB_STATE__NODE_FAIL),
                       DB_BOOL(ledger->is_closed)));
    db_queue(conn, SQL("UPDATE tenancies SET end_time = greatest(start_time, $2) WHERE cluster = $1 AND end_time > $2",
                       DB_TEXT(ledger->cluster), DB_INT(ledger->as_of)));
    db_queue(conn, SQL("UPDATE job_runs SET state = $3, end_time = greatest(submit_time, $2)"
                       " WHERE cluster = $1 AND end_time IS NULL" UNLESS_HELD_ELSEWHERE,
                       DB_TEXT(ledger->cluster), DB_INT(ledger->as_of), DB_INT(JOB_STATE__CANCELLED),
                       DB_BOOL(ledger->is_closed)));
    db_queue(conn, SQL("UPDATE outages SET end_time = greatest(start_time, $2) WHERE cluster = $1 AND end_time IS NULL",
                       DB_TEXT(ledger->cluster), DB_INT(ledger->as_of)));
}

/* The cluster's number is not taken from its controller, which does not know it yet if its store is new. */
bool records_last_id(db *conn, const char *cluster, uint32_t *id, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(conn,
                 SQL("SELECT id FROM job_runs WHERE cluster = $1 AND id >> $2::int"
                     " IN (0, (SELECT number FROM clusters WHERE name = $1)) ORDER BY serial DESC LIMIT 1",
                     DB_TEXT(cluster), DB_INT(JOB_ID_LOCAL_BITS)),
                 err);

    *id = rows && db_next(rows) ? (uint32_t)db_int(rows, 0) : 0;
    return rows != NULL;
}
