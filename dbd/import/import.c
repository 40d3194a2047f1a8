/* Each batch of imported history is one transaction. Its jobs enter the ledger in the same way as a controller's. */
#include "dbd/import/import.h"

#include "dbd/admin/assign.h"
#include "dbd/admin/cascade.h"
#include "dbd/admin/handlers.h"
#include "dbd/catalog/catalog.h"
#include "dbd/catalog/create.h"
#include "dbd/catalog/store.h"
#include "dbd/history/records.h"
#include "dbd/ledger/days.h"
#include "dbd/ledger/rollup.h"
#include "dbd/ledger/segments.h"
#include "dbd/policy/publisher.h"
#include "proto/import.pb-c.h"
#include "proto/job.pb-c.h"

static bool normalize_name(const policy_catalog *catalog, enum attribute attribute, const char **name, GError **err)
{
    *name = assign_name(catalog, attribute, *name, err);
    return *name != NULL;
}

static void track_resources(policy_catalog *catalog, const JobView *job)
{
    for (size_t i = 0; i < job->n_allocated; i++)
        if (!catalog_named(catalog, KIND_TRES, job->allocated[i]->name))
            create_named(catalog, KIND_TRES, job->allocated[i]->name);
}

/* Adds to the catalog whatever it lacks of them, and puts the job's names in their stored spelling. A new account goes
 * under root. False, with err set and nothing added, if a name cannot be stored. */
static bool add_names(policy_catalog *catalog, const char *cluster, JobView *job, GError **err)
{
    JobSpec *spec = job->spec;

    if (!normalize_name(catalog, ATTR_USER, &job->user, err) ||
        (spec->account && !normalize_name(catalog, ATTR_ACCOUNT, &spec->account, err)))
        return false;
    track_resources(catalog, job);
    if (!spec->account)
        return true;

    const struct record *key =
        KEY(ASSOCIATION, [ATTR_CLUSTER] = cluster, [ATTR_ACCOUNT] = spec->account, [ATTR_USER] = job->user);
    if (!catalog_account_on(catalog, cluster, spec->account) &&
        !create_account(catalog, cluster, spec->account, ROOT, err))
        return false;
    return catalog_find(catalog, key) || create_membership(catalog, key, err);
}

static const char *parent_of(const policy_catalog *catalog, const char *cluster, const char *account)
{
    return catalog_account_on(catalog, cluster, account)->values[ATTR_PARENT];
}

/* The accounts from root down to one that has been admitted, in the catalog's pool. */
static const char **account_path_of(const policy_catalog *catalog, const char *cluster, const char *account,
                                    size_t *depth)
{
    *depth = 0;
    for (const char *above = account; above; above = parent_of(catalog, cluster, above))
        ++*depth;

    const char **path = ARENA_NEW(catalog->pool, const char *, *depth);
    for (size_t i = *depth; i > 0; account = parent_of(catalog, cluster, account))
        path[--i] = account;
    return path;
}

/* How many records of a kind have been added. */
static uint32_t count_added(const policy_catalog *catalog, enum kind kind)
{
    uint32_t count = 0;

    EACH_ITEM (const struct record, record, catalog->touched)
        count += record->kind == kind && record_change(record) == CHANGE_ADDED;
    return count;
}

struct import {
    struct request *request;
    const ImportBatch *batch;
    policy_catalog *catalog;
    struct ledger_state ledger;
    GHashTable *jobs;     /* those to be stored, by serial */
    GHashTable *rejected; /* the serials of the others, whose steps go with them */
    ImportOutcome *outcome;
};

static bool is_well_formed(const ImportBatch *batch, GError **err)
{
    bool is_valid = batch->n_jobs + batch->n_steps > 0;

    for (size_t i = 0; i < batch->n_jobs; i++)
        is_valid &= (int64_t)batch->jobs[i]->serial < 0 && batch->jobs[i]->spec && batch->jobs[i]->user;
    for (size_t i = 0; i < batch->n_steps; i++)
        is_valid &= (int64_t)batch->steps[i]->serial < 0;
    return is_valid ||
           error_set(err, ERR__BAD_INPUT, "a batch needs jobs, each with a user, a request and a negative serial");
}

static void reject_job(struct import *import, JobView *job)
{
    g_hash_table_remove(import->jobs, &job->serial);
    g_hash_table_add(import->rejected, &job->serial);
}

static void admit_jobs(struct import *import)
{
    arena *pool = import->request->pool;

    for (size_t i = 0; i < import->batch->n_jobs; i++) {
        JobView *job = import->batch->jobs[i];
        g_autoptr(GError) err = NULL;

        if (add_names(import->catalog, import->ledger.cluster, job, &err)) {
            import->outcome->known += !g_hash_table_insert(import->jobs, &job->serial, job);
            continue;
        }
        ImportRefusal *refusal = PB_NEW(pool, import_refusal);
        refusal->job = (uint32_t)i;
        refusal->reason = arena_strdup(pool, err->message);
        PB_ADD(pool, import->outcome, refusals, refusal);
        reject_job(import, job);
    }
}

/* The columns are the serial of a job in the batch, and the serial and the end of the run that is stored for it. */
static db_rows *query_stored(const struct import *import, GError **err)
{
    size_t count = g_hash_table_size(import->jobs), at = 0;
    int64_t *keys = ARENA_NEW(import->request->pool, int64_t, 4 * count);

    EACH_VALUE (const JobView, job, import->jobs) {
        keys[at] = (int64_t)job->serial;
        keys[count + at] = records_leader(job);
        keys[2 * count + at] = records_part(job);
        keys[3 * count + at++] = job->submit_time;
    }
    return db_query(import->request->conn,
                    SQL("SELECT new.serial, old.serial, old.end_time"
                        " FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])"
                        " AS new (serial, leader, part, submit_time), LATERAL (SELECT serial, end_time FROM job_runs"
                        " WHERE (cluster, leader, part, submit_time) = ($1, new.leader, new.part, new.submit_time)"
                        " LIMIT 1) AS old",
                        DB_TEXT(import->ledger.cluster), DB_INTS(keys, count), DB_INTS(keys + count, count),
                        DB_INTS(keys + 2 * count, count), DB_INTS(keys + 3 * count, count)),
                    err);
}

/* An import replaces neither what the cluster's own controller recorded, nor a later record of a job that was still
 * running when the file was written. */
static bool skip_stored(struct import *import, GError **err)
{
    g_autoptr(db_rows) rows = query_stored(import, err);

    while (rows && db_next(rows)) {
        JobView *job = g_hash_table_lookup(import->jobs, &(int64_t){db_int(rows, 0)});

        import->outcome->known++;
        if (db_int(rows, 1) != (int64_t)job->serial ||
            (job->state == JOB_STATE__RUNNING && db_int(rows, 2) >= job->end_time))
            reject_job(import, job);
    }
    return rows != NULL;
}

/* The files do not say when a job was suspended, so all of its time is put at its start. */
static Segment *segment_of(const struct import *import, const JobView *job)
{
    Segment *segment = PB_NEW(import->request->pool, segment);
    struct tres_list resources = TRES_LIST(job, allocated);

    segment->serial = job->serial;
    segment->component = job->component;
    segment->start_time = job->start_time;
    PB_SET(segment, end_time, job->start_time + job->elapsed);
    segment->user = job->user;
    segment->account_path =
        account_path_of(import->catalog, import->ledger.cluster, job->spec->account, &segment->n_account_path);
    segment->partition = job->partition;
    segment->qos = job->spec->qos;
    segment->wckey = job->spec->wckey;
    segment->reservation = job->spec->reservation;
    TRES_STORE(segment, resources, resources);
    segment->billing = (double)tres_count(resources, "billing");
    segment->usage_factor = 1;
    return segment;
}

static bool store_history(struct import *import, GError **err)
{
    const ImportBatch *batch = import->batch;
    db *conn = import->request->conn;
    struct ledger_state *ledger = &import->ledger;
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    g_autoptr(records) rows = records_new(conn, ledger);
    int64_t earliest = INT64_MAX;

    for (size_t i = 0; i < batch->n_jobs; i++) {
        const JobView *job = batch->jobs[i];

        if (g_hash_table_lookup(import->jobs, &job->serial) != job)
            continue;
        /* Nothing will ever end a job that was running when the file was written, so it ends where the file does. */
        records_add_ended_job(rows, job);
        if (!ledger->has_position)
            ledger->as_of = MAX(ledger->as_of, job->end_time);
        if (job->has_start_time) {
            g_ptr_array_add(segments, segment_of(import, job));
            earliest = MIN(earliest, job->start_time);
        }
    }
    for (size_t i = 0; i < batch->n_steps; i++)
        if (!g_hash_table_contains(import->rejected, &batch->steps[i]->serial))
            records_add_step(rows, batch->steps[i]);
    records_queue(rows);
    /* Unlike a controller's, a segment that replaces another may have another account or rate. */
    rollup_discard(conn, ledger, earliest);
    return segments_store(conn, ledger, segments, NULL, err);
}

static bool open_ledger_state(struct import *import, GError **err)
{
    policy_catalog *catalog = import->catalog;
    const char *cluster = assign_name(catalog, ATTR_CLUSTER, import->batch->cluster, err);

    if (!cluster || (!catalog_named(catalog, KIND_CLUSTER, cluster) && !create_cluster(catalog, cluster, err)) ||
        !ledger_state_read(import->request->conn, cluster, &import->ledger, err))
        return false;
    if (import->ledger.as_of == 0 && !import->ledger.has_position)
        import->ledger.half_life = import->batch->half_life;
    return true;
}

bool import_handle_batch(struct request *request, GError **err)
{
    g_autoptr(policy_catalog) catalog = admin_load_catalog(request, err);
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) rejected = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct import import = {request, request->body, catalog, .jobs = jobs, .rejected = rejected};

    if (!catalog || !is_well_formed(import.batch, err) || !open_ledger_state(&import, err))
        return false;
    request->reply = import.outcome = PB_NEW(request->pool, import_outcome);
    admit_jobs(&import);
    cascade_changes(catalog);
    import.outcome->added_accounts = count_added(catalog, KIND_ACCOUNT);
    import.outcome->added_users = count_added(catalog, KIND_USER);

    db_prefer_indexes(request->conn);
    if (!skip_stored(&import, err) || !store_history(&import, err))
        return false;
    ledger_state_write(request->conn, &import.ledger);
    return store_save(request->conn, catalog, request->person->user, request->now, err);
}

/* Unless the file says more, the machine is taken to be as large as the most that was ever in use at once. */
static void estimate_size(db *conn, const struct ledger_state *ledger, uint64_t stated_cpus)
{
    days_discard(conn, ledger, 0);
    db_queue(conn,
             SQL("WITH earlier AS (DELETE FROM capacities WHERE cluster = $1 RETURNING resource_counts[1] AS cpus),"
                 " levels AS (SELECT at, sum(sum(sign * resource_counts[array_position(resource_names, 'cpu')]))"
                 " OVER (ORDER BY at) AS cpus FROM segments,"
                 " LATERAL (VALUES (start_time, 1), (end_time, -1)) AS edges (at, sign) WHERE cluster = $1 GROUP BY at)"
                 " INSERT INTO capacities (cluster, since, resource_names, resource_counts)"
                 " SELECT $1, min(at), '{cpu}', ARRAY[CASE WHEN $2::bigint > 0 THEN $2"
                 " ELSE greatest(max(cpus), (SELECT max(cpus) FROM earlier)) END] FROM levels HAVING count(*) > 0",
                 DB_TEXT(ledger->cluster), DB_INT(stated_cpus)));
}

/* After an import's last batch. A cluster that has a controller has a feed, which rebuilds its counters and sums once
 * it is told to. For one that has none, the work is done here, a little in each request. */
bool import_handle_end(struct request *request, GError **err)
{
    const ImportEnd *end = request->body;
    ImportProgress *progress = PB_NEW(request->pool, import_progress);
    struct ledger_state ledger;
    bool is_done = true;

    if (!ledger_state_read(request->conn, end->cluster, &ledger, err))
        return false;
    if (!end->is_repeat) {
        db_queue(request->conn,
                 SQL("UPDATE feeds SET imports = imports + 1 WHERE cluster = $1", DB_TEXT(end->cluster)));
        db_queue(request->conn, SQL("ANALYZE job_runs, job_steps, segments, charges"));
        if (!ledger.has_position)
            estimate_size(request->conn, &ledger, end->cpus);
    }
    if (!ledger.has_position && !rollup_advance(request->conn, &ledger, &is_done, err))
        return false;
    ledger_state_write(request->conn, &ledger);
    progress->is_done = is_done;
    request->reply = progress;
    return true;
}

void import_reply_to_end(struct server *server, struct request *request)
{
    publisher_refresh(server->publisher);
    server_reply(server, request);
}
