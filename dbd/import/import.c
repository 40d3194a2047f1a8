/* One batch of imported history is one transaction. Its jobs take the same way into the ledger as a controller's. */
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

static bool respell(const catalog *all, enum attribute attribute, const char **name, GError **err)
{
    *name = assign_name(all, attribute, *name, err);
    return *name != NULL;
}

static void track_resources(catalog *all, const JobView *job)
{
    for (size_t i = 0; i < job->n_allocated; i++)
        if (!catalog_named(all, KIND_TRES, job->allocated[i]->name))
            create_named(all, KIND_TRES, job->allocated[i]->name);
}

/* Adds to the catalog whatever it lacks of them, and puts the job's names in their stored spelling. A new account goes
 * under root. False, with err set and nothing added, if a name cannot be stored. */
static bool members_admit(catalog *all, const char *cluster, JobView *job, GError **err)
{
    JobSpec *spec = job->spec;

    if (!respell(all, ATTR_USER, &job->user, err) ||
        (spec->account && !respell(all, ATTR_ACCOUNT, &spec->account, err)))
        return false;
    track_resources(all, job);
    if (!spec->account)
        return true;

    const struct record *key =
        KEY(ASSOCIATION, [ATTR_CLUSTER] = cluster, [ATTR_ACCOUNT] = spec->account, [ATTR_USER] = job->user);
    if (!catalog_account_on(all, cluster, spec->account) && !create_account(all, cluster, spec->account, ROOT, err))
        return false;
    return catalog_find(all, key) || create_membership(all, key, err);
}

static const char *parent_of(const catalog *all, const char *cluster, const char *account)
{
    return catalog_account_on(all, cluster, account)->values[ATTR_PARENT];
}

/* The accounts from root down to one that has been admitted, in the catalog's pool. */
static const char **members_path(const catalog *all, const char *cluster, const char *account, size_t *depth)
{
    *depth = 0;
    for (const char *above = account; above; above = parent_of(all, cluster, above))
        ++*depth;

    const char **path = ARENA_NEW(all->pool, const char *, *depth);
    for (size_t i = *depth; i > 0; account = parent_of(all, cluster, account))
        path[--i] = account;
    return path;
}

/* How many records of a kind have been added. */
static uint32_t members_added(const catalog *all, enum kind kind)
{
    uint32_t count = 0;

    EACH_ITEM (const struct record, record, all->touched)
        count += record->kind == kind && record_change(record) == CHANGE_ADDED;
    return count;
}

struct intake {
    struct request *request;
    const ImportBatch *batch;
    catalog *all;
    struct book book;
    GHashTable *jobs;      /* those to be stored, by serial */
    GHashTable *unwelcome; /* the serials of the others, whose steps go with them */
    ImportOutcome *outcome;
};

static bool is_well_formed(const ImportBatch *batch, GError **err)
{
    bool sound = batch->n_jobs + batch->n_steps > 0;

    for (size_t i = 0; i < batch->n_jobs; i++)
        sound &= (int64_t)batch->jobs[i]->serial < 0 && batch->jobs[i]->spec && batch->jobs[i]->user;
    for (size_t i = 0; i < batch->n_steps; i++)
        sound &= (int64_t)batch->steps[i]->serial < 0;
    return sound ||
           error_set(err, ERR__BAD_INPUT, "a batch needs jobs, each with a user, a request and a negative serial");
}

static void turn_away(struct intake *intake, JobView *job)
{
    g_hash_table_remove(intake->jobs, &job->serial);
    g_hash_table_add(intake->unwelcome, &job->serial);
}

static void admit_jobs(struct intake *intake)
{
    arena *pool = intake->request->pool;

    for (size_t i = 0; i < intake->batch->n_jobs; i++) {
        JobView *job = intake->batch->jobs[i];
        g_autoptr(GError) err = NULL;

        if (members_admit(intake->all, intake->book.cluster, job, &err)) {
            intake->outcome->known += !g_hash_table_insert(intake->jobs, &job->serial, job);
            continue;
        }
        ImportRefusal *refusal = PB_NEW(pool, import_refusal);
        refusal->job = (uint32_t)i;
        refusal->reason = arena_strdup(pool, err->message);
        PB_ADD(pool, intake->outcome, refusals, refusal);
        turn_away(intake, job);
    }
}

/* The columns are the serial of a job in the batch, and the serial and the end of the run that is stored for it. */
static db_rows *query_stored(const struct intake *intake, GError **err)
{
    size_t count = g_hash_table_size(intake->jobs), at = 0;
    int64_t *keys = ARENA_NEW(intake->request->pool, int64_t, 4 * count);

    EACH_VALUE (const JobView, job, intake->jobs) {
        keys[at] = (int64_t)job->serial;
        keys[count + at] = records_leader(job);
        keys[2 * count + at] = records_part(job);
        keys[3 * count + at++] = job->submit_time;
    }
    return db_query(intake->request->link,
                    SQL("SELECT new.serial, old.serial, old.end_time"
                        " FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])"
                        " AS new (serial, leader, part, submit_time), LATERAL (SELECT serial, end_time FROM job_runs"
                        " WHERE (cluster, leader, part, submit_time) = ($1, new.leader, new.part, new.submit_time)"
                        " LIMIT 1) AS old",
                        DB_TEXT(intake->book.cluster), DB_INTS(keys, count), DB_INTS(keys + count, count),
                        DB_INTS(keys + 2 * count, count), DB_INTS(keys + 3 * count, count)),
                    err);
}

/* What the cluster's own controller recorded stands, and so does a later word on a job that was still running. */
static bool yield_to_stored(struct intake *intake, GError **err)
{
    g_autoptr(db_rows) rows = query_stored(intake, err);

    while (rows && db_next(rows)) {
        JobView *job = g_hash_table_lookup(intake->jobs, &(int64_t){db_int(rows, 0)});

        intake->outcome->known++;
        if (db_int(rows, 1) != (int64_t)job->serial ||
            (job->state == JOB_STATE__RUNNING && db_int(rows, 2) >= job->end_time))
            turn_away(intake, job);
    }
    return rows != NULL;
}

/* The files do not say when a job was suspended, so all of its time is put at its start. */
static Segment *segment_of(const struct intake *intake, const JobView *job)
{
    Segment *segment = PB_NEW(intake->request->pool, segment);
    struct tres_list resources = TRES_LIST(job, allocated);

    segment->serial = job->serial;
    segment->component = job->component;
    segment->start_time = job->start_time;
    PB_SET(segment, end_time, job->start_time + job->elapsed);
    segment->user = job->user;
    segment->account_path =
        members_path(intake->all, intake->book.cluster, job->spec->account, &segment->n_account_path);
    segment->partition = job->partition;
    segment->qos = job->spec->qos;
    segment->wckey = job->spec->wckey;
    segment->reservation = job->spec->reservation;
    TRES_STORE(segment, resources, resources);
    segment->billing = (double)tres_count(resources, "billing");
    segment->usage_factor = 1;
    return segment;
}

static bool store_history(struct intake *intake, GError **err)
{
    const ImportBatch *batch = intake->batch;
    db *link = intake->request->link;
    struct book *book = &intake->book;
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    g_autoptr(records) rows = records_new(link, book);
    int64_t earliest = INT64_MAX;

    for (size_t i = 0; i < batch->n_jobs; i++) {
        const JobView *job = batch->jobs[i];

        if (g_hash_table_lookup(intake->jobs, &job->serial) != job)
            continue;
        /* Nothing will ever end a job that was running when the file was written, so it ends where the file does. */
        records_add_ended_job(rows, job);
        if (!book->has_position)
            book->as_of = MAX(book->as_of, job->end_time);
        if (job->has_start_time) {
            g_ptr_array_add(segments, segment_of(intake, job));
            earliest = MIN(earliest, job->start_time);
        }
    }
    for (size_t i = 0; i < batch->n_steps; i++)
        if (!g_hash_table_contains(intake->unwelcome, &batch->steps[i]->serial))
            records_add_step(rows, batch->steps[i]);
    records_queue(rows);
    /* Unlike a controller's, a segment that replaces another may have another account or rate. */
    rollup_discard(link, book, earliest);
    return segments_store(link, book, segments, NULL, err);
}

static bool open_book(struct intake *intake, GError **err)
{
    catalog *all = intake->all;
    const char *cluster = assign_name(all, ATTR_CLUSTER, intake->batch->cluster, err);

    if (!cluster || (!catalog_named(all, KIND_CLUSTER, cluster) && !create_cluster(all, cluster, err)) ||
        !book_read(intake->request->link, cluster, &intake->book, err))
        return false;
    if (intake->book.as_of == 0 && !intake->book.has_position)
        intake->book.half_life = intake->batch->half_life;
    return true;
}

bool import_handle_batch(struct request *request, GError **err)
{
    g_autoptr(catalog) all = admin_load_catalog(request, err);
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) unwelcome = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct intake intake = {request, request->body, all, .jobs = jobs, .unwelcome = unwelcome};

    if (!all || !is_well_formed(intake.batch, err) || !open_book(&intake, err))
        return false;
    request->reply = intake.outcome = PB_NEW(request->pool, import_outcome);
    admit_jobs(&intake);
    settle(all);
    intake.outcome->added_accounts = members_added(all, KIND_ACCOUNT);
    intake.outcome->added_users = members_added(all, KIND_USER);

    db_prefer_indexes(request->link);
    if (!yield_to_stored(&intake, err) || !store_history(&intake, err))
        return false;
    book_write(request->link, &intake.book);
    return store_save(request->link, all, request->person->user, request->now, err);
}

/* Unless the file says more, the machine is taken to be as large as the most that was ever in use at once. */
static void estimate_size(db *link, const struct book *book, uint64_t stated_cpus)
{
    days_discard(link, book, 0);
    db_queue(link,
             SQL("WITH earlier AS (DELETE FROM capacities WHERE cluster = $1 RETURNING resource_counts[1] AS cpus),"
                 " levels AS (SELECT at, sum(sum(sign * resource_counts[array_position(resource_names, 'cpu')]))"
                 " OVER (ORDER BY at) AS cpus FROM segments,"
                 " LATERAL (VALUES (start_time, 1), (end_time, -1)) AS edges (at, sign) WHERE cluster = $1 GROUP BY at)"
                 " INSERT INTO capacities (cluster, since, resource_names, resource_counts)"
                 " SELECT $1, min(at), '{cpu}', ARRAY[CASE WHEN $2::bigint > 0 THEN $2"
                 " ELSE greatest(max(cpus), (SELECT max(cpus) FROM earlier)) END] FROM levels HAVING count(*) > 0",
                 DB_TEXT(book->cluster), DB_INT(stated_cpus)));
}

/* After an import's last batch. A cluster that has a controller has a feed, which rebuilds its counters and sums once
 * it is told to. For one that has none, the work is done here, a little in each request. */
bool import_handle_end(struct request *request, GError **err)
{
    const ImportEnd *end = request->body;
    ImportProgress *progress = PB_NEW(request->pool, import_progress);
    struct book book;
    bool is_done = true;

    if (!book_read(request->link, end->cluster, &book, err))
        return false;
    if (!end->is_repeat) {
        db_queue(request->link,
                 SQL("UPDATE feeds SET imports = imports + 1 WHERE cluster = $1", DB_TEXT(end->cluster)));
        db_queue(request->link, SQL("ANALYZE job_runs, job_steps, segments, charges"));
        if (!book.has_position)
            estimate_size(request->link, &book, end->cpus);
    }
    if (!book.has_position && !rollup_advance(request->link, &book, &is_done, err))
        return false;
    book_write(request->link, &book);
    progress->is_done = is_done;
    request->reply = progress;
    return true;
}

void import_hold_end(struct server *server, struct request *request)
{
    publisher_refresh(server->publisher);
    server_reply(server, request);
}
