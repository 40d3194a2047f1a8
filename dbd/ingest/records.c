/* A job or step is stored as the message that told of it, beside the columns that queries select by. */
#include "dbd/ingest/records.h"

#include "common/base/limits.h"
#include "common/job/state.h"
#include "dbd/ledger/resources.h"

/* Every column but the key and the record, with the parameters that hold them. */
#define JOB_COLUMNS \
    "id, leader, part, state, submit_time, eligible_time, start_time, end_time, gid, node_count, cpu_count," \
    " time_limit, user_name, account, partition, qos, wckey, name, reason, features, backfilled, origin, holder, " \
    "record"
#define JOB_VALUES \
    "$5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, " \
    "$28"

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

void records_store_job(db *link, arena *pool, const char *cluster, const JobView *job)
{
    const JobSpec *spec = job->spec ? job->spec : PB_NEW(pool, job_spec);
    uint32_t leader = records_leader(job);
    uint32_t part = records_part(job);

    if (is_spent_array(job)) {
        db_queue(link, SQL("DELETE FROM job_runs WHERE cluster = $1 AND serial = $2 AND part = $3", DB_TEXT(cluster),
                           DB_INT(job->serial), DB_INT(part)));
        return;
    }
    /* Until they have come, a job's start and end are forecasts. */
    struct db_value start = job->state == JOB_STATE__PENDING ? DB_NULL : DB_FIELD(job, start_time);
    struct db_value end = job_state_is_final(job->state) ? DB_INT(PB_GET(job, end_time, job->submit_time)) : DB_NULL;
    db_queue(link, SQL("INSERT INTO job_runs (cluster, serial, run, component, " JOB_COLUMNS ")"
                       " VALUES ($1, $2, $3, $4, " JOB_VALUES ") ON CONFLICT (cluster, serial, run, component)"
                       " DO UPDATE SET (" JOB_COLUMNS ") = (" JOB_VALUES ")",
                       DB_TEXT(cluster), DB_INT(job->serial), DB_INT(job->run), DB_INT(job->component), DB_INT(job->id),
                       DB_INT(leader), DB_INT(part), DB_INT(job->state), DB_FIELD(job, submit_time),
                       DB_FIELD(job, eligible_time), start, end, DB_FIELD(job, gid), DB_FIELD(job, node_count),
                       DB_FIELD(job, cpu_count), DB_FIELD(spec, time_limit), DB_TEXT(job->user), DB_TEXT(spec->account),
                       DB_TEXT(job->partition), DB_TEXT(spec->qos), DB_TEXT(spec->wckey), DB_TEXT(spec->name),
                       DB_TEXT(job->reason), DB_TEXT(spec->features), DB_BOOL(job->backfilled),
                       DB_TEXT(g_strcmp0(job->origin, cluster) ? job->origin : NULL),
                       DB_TEXT(job->stand_in ? job->cluster : NULL), DB_BYTES(pb_pack_in(pool, job))));
}

int64_t records_step_position(uint32_t step_id)
{
    if (step_id == SPECIAL_STEP__BATCH)
        return -2;
    return step_id == SPECIAL_STEP__EXTERN ? -1 : (int64_t)step_id;
}

void records_store_step(db *link, arena *pool, const char *cluster, const StepView *step)
{
    const StepUsage *usage = step->usage ? step->usage : PB_NEW(pool, step_usage);

    db_queue(link,
             SQL("INSERT INTO job_steps (cluster, serial, run, component, position, end_time, user_microseconds,"
                 " system_microseconds, record) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
                 " ON CONFLICT (cluster, serial, run, component, position)"
                 " DO UPDATE SET (end_time, user_microseconds, system_microseconds, record) = ($6, $7, $8, $9)",
                 DB_TEXT(cluster), DB_INT(step->serial), DB_INT(step->run), DB_INT(step->component),
                 DB_INT(records_step_position(step->id)),
                 job_state_is_final(step->state) ? DB_FIELD(step, end_time) : DB_NULL, DB_INT(usage->user_microseconds),
                 DB_INT(usage->system_microseconds), DB_BYTES(pb_pack_in(pool, step))));
}

void records_store_outage(db *link, arena *pool, const char *cluster, const Outage *outage)
{
    struct tres_list resources = TRES_LIST(outage, resources);

    db_queue(link, SQL("INSERT INTO outages (cluster, node, start_time, end_time, state, reason, user_name,"
                       " resource_names, resource_counts) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
                       " ON CONFLICT (cluster, node, start_time) DO UPDATE SET (end_time, state, reason, user_name,"
                       " resource_names, resource_counts) = ($4, $5, $6, $7, $8, $9)",
                       DB_TEXT(cluster), DB_TEXT(outage->node), DB_INT(outage->start_time), DB_FIELD(outage, end_time),
                       DB_TEXT(outage->state), DB_TEXT(outage->reason), DB_TEXT(outage->user),
                       resources_names(pool, resources), resources_counts(pool, resources)));
}

void records_close_open(db *link, const struct book *book)
{
    db_queue(link, SQL("UPDATE job_runs SET state = $3, end_time = greatest(start_time, $2)"
                       " WHERE cluster = $1 AND end_time IS NULL AND start_time IS NOT NULL",
                       DB_TEXT(book->cluster), DB_INT(book->as_of), DB_INT(JOB_STATE__NODE_FAIL)));
    db_queue(link, SQL("UPDATE tenancies SET end_time = greatest(start_time, $2) WHERE cluster = $1 AND end_time > $2",
                       DB_TEXT(book->cluster), DB_INT(book->as_of)));
    db_queue(link, SQL("UPDATE job_runs SET state = $3, end_time = greatest(submit_time, $2)"
                       " WHERE cluster = $1 AND end_time IS NULL",
                       DB_TEXT(book->cluster), DB_INT(book->as_of), DB_INT(JOB_STATE__CANCELLED)));
    db_queue(link, SQL("UPDATE outages SET end_time = greatest(start_time, $2) WHERE cluster = $1 AND end_time IS NULL",
                       DB_TEXT(book->cluster), DB_INT(book->as_of)));
}

bool records_last_id(db *link, const ClusterBeacon *beacon, uint32_t *id, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(link,
                 SQL("SELECT id FROM job_runs WHERE cluster = $1 AND id >> $2::int = $3 ORDER BY serial DESC LIMIT 1",
                     DB_TEXT(beacon->cluster), DB_INT(JOB_ID_LOCAL_BITS), DB_INT(beacon->number)),
                 err);

    *id = rows && db_next(rows) ? (uint32_t)db_int(rows, 0) : 0;
    return rows != NULL;
}
