#include "cli/import/sender.h"

#include <stdio.h>
#include <time.h>

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/printable.h"

enum {
    BATCH_ROWS = 4000,
    BATCH_BYTES = 4 << 20,
    ROWS_BETWEEN_REPORTS = 50000,
    REFUSALS_SHOWN = 50,
};

/* The rows of one cluster that have not been sent. */
struct unsent {
    ImportBatch batch;
    unsigned lines[BATCH_ROWS]; /* of its jobs */
};

struct sender {
    client *link;
    const char *file;
    int64_t now;
    arena *pool;
    GPtrArray *unsent_by_cluster;
    size_t rows; /* these two: of all that is unsent */
    size_t bytes;

    unsigned jobs;
    unsigned steps;
    unsigned known;
    unsigned running;
    unsigned waiting;
    unsigned refused;
    unsigned accounts;
    unsigned users;
    unsigned reported;
};

sender *sender_new(client *link, const char *file)
{
    sender *out = g_new(sender, 1);

    *out = (sender){link, file, time(NULL), arena_new(), g_ptr_array_new_with_free_func(g_free)};
    return out;
}

void sender_free(sender *out)
{
    g_ptr_array_unref(out->unsent_by_cluster);
    arena_free(out->pool);
    g_free(out);
}

arena *sender_pool(const sender *out)
{
    return out->pool;
}

/* The golden ratio spreads an array's tasks as far as can be from the ids of other jobs of the same second. */
uint64_t sender_serial(uint32_t leader, uint32_t part, int64_t submit_time)
{
    uint32_t within_second = (leader + part * UINT32_C(1327217885)) & INT32_MAX;

    return UINT64_C(1) << 63 | (uint64_t)submit_time << 31 | within_second;
}

void sender_refuse(sender *out, unsigned line, const char *reason)
{
    if (out->refused++ >= REFUSALS_SHOWN)
        return;
    g_autofree char *shown = printable_copy(reason);
    printf("Refused %s:%u: %s\n", out->file, line, shown);
}

void sender_skip_waiting(sender *out)
{
    out->waiting++;
}

static bool send_batch(sender *out, struct unsent *unsent, GError **err)
{
    ImportBatch *batch = &unsent->batch;

    if (batch->n_jobs + batch->n_steps == 0)
        return true;
    const ImportOutcome *outcome =
        client_call(out->link, out->pool, (struct call){VERB__IMPORT_BATCH, NULL, batch}, err);
    if (!outcome)
        return error_prefix(err, "stopped after %u jobs, which are kept (importing the file again is safe)", out->jobs);
    for (size_t i = 0; i < outcome->n_refusals; i++)
        sender_refuse(out, unsent->lines[outcome->refusals[i]->job], outcome->refusals[i]->reason);
    out->jobs += batch->n_jobs - outcome->n_refusals;
    out->steps += batch->n_steps;
    out->known += outcome->known;
    out->accounts += outcome->added_accounts;
    out->users += outcome->added_users;
    batch->n_jobs = batch->n_steps = 0;
    return true;
}

static bool send_all(sender *out, GError **err)
{
    EACH_ITEM (struct unsent, unsent, out->unsent_by_cluster)
        if (!send_batch(out, unsent, err))
            return false;
    arena_free(out->pool);
    out->pool = arena_new();
    out->rows = out->bytes = 0;
    if (out->jobs >= out->reported + ROWS_BETWEEN_REPORTS) {
        out->reported = out->jobs;
        printf("%u jobs so far\n", out->jobs);
        fflush(stdout);
    }
    return true;
}

static bool note_added(sender *out, const void *message, GError **err)
{
    out->bytes += protobuf_c_message_get_packed_size(message);
    return (++out->rows < BATCH_ROWS && out->bytes < BATCH_BYTES) || send_all(out, err);
}

static struct unsent *unsent_for(sender *out, const char *cluster)
{
    EACH_ITEM (struct unsent, unsent, out->unsent_by_cluster)
        if (g_str_equal(unsent->batch.cluster, cluster))
            return unsent;

    struct unsent *unsent = g_new(struct unsent, 1);
    import_batch__init(&unsent->batch);
    unsent->batch.cluster = cluster;
    unsent->batch.half_life = client_conf(out->link)->priority.decay_half_life;
    g_ptr_array_add(out->unsent_by_cluster, unsent);
    return unsent;
}

bool sender_add_job(sender *out, const char *cluster, unsigned line, JobView *job, GError **err)
{
    if (job->end_time > out->now) {
        sender_refuse(out, line, "the job ends in the future: is TZ the time zone that the file was written in?");
        return true;
    }
    struct unsent *unsent = unsent_for(out, cluster);
    out->running += job->state == JOB_STATE__RUNNING;
    unsent->lines[unsent->batch.n_jobs] = line;
    PB_ADD(out->pool, &unsent->batch, jobs, job);
    return note_added(out, job, err);
}

bool sender_add_step(sender *out, const char *cluster, StepView *step, GError **err)
{
    ImportBatch *batch = &unsent_for(out, cluster)->batch;

    PB_ADD(out->pool, batch, steps, step);
    return note_added(out, step, err);
}

static bool end_import(const sender *out, const char *cluster, uint64_t cpus, GError **err)
{
    ImportEnd end = IMPORT_END__INIT;
    const ImportProgress *progress;

    end.cluster = cluster;
    PB_SET(&end, cpus, cpus);
    do {
        progress = client_call(out->link, out->pool, (struct call){VERB__IMPORT_END, NULL, &end}, err);
        PB_SET(&end, is_repeat, true);
    } while (progress && !progress->is_done);
    return progress != NULL;
}

static void print_counts(const sender *out, const GPtrArray *clusters)
{
    g_autofree char *names = list_join(clusters);
    const struct {
        const char *label;
        unsigned count;
        bool is_always_shown;
    } counts[] = {
        {"Jobs taken", out->jobs, true},
        {"  known already, and counted once", out->known},
        {"  still running, and counted so far", out->running},
        {"Steps taken", out->steps},
        {"Jobs passed over, still waiting", out->waiting},
        {"Rows refused", out->refused, true},
        {"Accounts added", out->accounts},
        {"Users added", out->users},
    };

    if (clusters->len > 0)
        printf("Cluster: %s\n", names);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i].count > 0 || counts[i].is_always_shown)
            printf("%s: %u\n", counts[i].label, counts[i].count);
}

bool sender_finish(sender *out, uint64_t cpus, GError **err)
{
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();

    if (!send_all(out, err))
        return false;
    EACH_ITEM (const struct unsent, unsent, out->unsent_by_cluster) {
        if (!end_import(out, unsent->batch.cluster, cpus, err))
            return false;
        g_ptr_array_add(clusters, (void *)unsent->batch.cluster);
    }
    print_counts(out, clusters);
    if (out->refused > 0)
        return error_set(err, ERR__BAD_INPUT, "refused %u of the rows of %s: correct them and import it again",
                         out->refused, out->file);
    return out->jobs + out->waiting > 0 || error_set(err, ERR__BAD_INPUT, "%s holds no job", out->file);
}
