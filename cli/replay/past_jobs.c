#include "cli/replay/past_jobs.h"

#include "common/base/each.h"
#include "common/policy/tres.h"
#include "common/text/list.h"
#include "proto/history.pb-c.h"

struct collector {
    const ReviewSummary *period;
    struct replay_target target;
    const char *fallback; /* for a job whose own partition is gone */
    struct past_jobs *past;
    arena *pool;
};

static const Qos *find_qos(const Policy *policy, const char *name)
{
    for (size_t i = 0; i < policy->n_qos; i++)
        if (g_strcmp0(policy->qos[i]->name, name) == 0)
            return policy->qos[i];
    return NULL;
}

static bool has_partition(const struct conf *conf, const char *name)
{
    return name && conf_find_partition(conf, name);
}

/* NULL for the default partition, or else all of them. */
static const char *fallback_partitions(const struct conf *conf, arena *pool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    EACH_ITEM (const struct partition_conf, partition, conf->partitions) {
        if (partition->is_default)
            return NULL;
        g_ptr_array_add(names, (char *)partition->name);
    }
    return names->len ? arena_adopt(pool, list_join(names)) : NULL;
}

/* All that an imported job says of its request is what it got. */
static JobSpec *request_from_outcome(const struct collector *work, const JobView *job)
{
    JobSpec *spec = PB_NEW(work->pool, job_spec);
    struct tres_list held = TRES_LIST(job, allocated);

    spec->account = arena_strdup(work->pool, job->spec->account);
    PB_SET(spec, tasks, job->cpu_count);
    if (work->target.has_only_cpus)
        return spec;
    if (tres_count(held, "mem") > 0)
        PB_SET(spec, mem_per_cpu, MAX(1, tres_count(held, "mem") / job->cpu_count));
    if (tres_count(held, "gres/gpu") > 0)
        spec->gres_per_job = arena_printf(work->pool, "gpu:%" G_GUINT64_FORMAT, tres_count(held, "gres/gpu"));
    return spec;
}

static JobSpec *request_as_made(const struct collector *work, const JobView *job)
{
    JobSpec spec = *job->spec;

    spec.array = spec.dependency = spec.reservation = spec.clusters = spec.cluster_features = NULL;
    spec.burst_buffer = spec.comment = spec.submit_line = spec.command = NULL;
    spec.has_begin_time = spec.has_deadline = spec.has_hold = spec.has_priority = false;
    spec.hold = false;
    return pb_copy(work->pool, &spec);
}

static void add_job(const struct collector *work, const JobView *job, uint32_t elapsed)
{
    const struct replay_target *target = &work->target;
    const Qos *qos = find_qos(target->policy, job->spec->qos);
    bool is_imported = (int64_t)job->serial < 0;
    SimulatedJob *again = PB_NEW(work->pool, simulated_job);
    JobSpec *spec = again->spec =
        (is_imported || target->has_only_cpus ? request_from_outcome : request_as_made)(work, job);
    struct past_jobs *past = work->past;

    spec->qos = qos ? qos->name : NULL;
    spec->partition =
        has_partition(target->conf, job->partition) ? arena_strdup(work->pool, job->partition) : work->fallback;
    PB_SET(spec, time_limit, job->spec->time_limit ? job->spec->time_limit : elapsed / 60 + 1);
    again->user = arena_strdup(work->pool, job->user);
    again->submit_time = MAX(job->eligible_time, work->period->start_time);
    again->run_seconds = elapsed;
    past->rates = arena_grow(work->pool, past->rates, past->plan.n_jobs, sizeof *past->rates);
    past->rates[past->plan.n_jobs] =
        (double)tres_count(TRES_LIST(job, allocated), "billing") * (qos ? qos->usage_factor : 1);
    PB_ADD(work->pool, &past->plan, jobs, again);
}

static bool add_page(void *context, const void *message, GError **err)
{
    const struct collector *work = context;
    const HistoryPage *page = message;
    g_autoptr(arena) scratch = arena_new();

    for (size_t i = 0; i < page->n_jobs; i++) {
        const JobView *job = pb_unpack_lenient(scratch, &job_view__descriptor, page->jobs[i]->view, err);

        if (!job)
            return false;
        if (job->spec && !job->stand_in && job->n_allocated > 0 && job->cpu_count > 0 &&
            job->state != JOB_STATE__PENDING && job->start_time >= work->period->start_time &&
            job->eligible_time < work->period->end_time)
            add_job(work, job, (uint32_t)PB_GET(page->jobs[i], elapsed, job->elapsed));
    }
    return true;
}

struct past_jobs *past_jobs_fetch(client *link, const ReviewSummary *period, struct replay_target target, arena *pool,
                                  GError **err)
{
    struct collector work = {period, target, fallback_partitions(target.conf, pool),
                             ARENA_NEW(pool, struct past_jobs, 1), pool};
    HistoryQuery *query = PB_NEW(pool, history_query);

    simulation__init(&work.past->plan);
    query->scope = PB_NEW(pool, cluster_scope);
    PB_ADD(pool, query->scope, names, target.policy->cluster);
    query->filter = PB_NEW(pool, job_filter);
    query->start_time = period->start_time;
    PB_SET(query, end_time, period->end_time);
    PB_SET(query, duplicates, true);
    return client_list(link, NULL, (struct call){VERB__HISTORY_LIST, .request = query}, add_page, &work, err)
               ? work.past
               : NULL;
}
