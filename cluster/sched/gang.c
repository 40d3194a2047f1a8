#include "cluster/sched/gang.h"

#include "cluster/run/run.h"
#include "cluster/sched/state.h"

struct gang {
    GHashTable *paused;    /* sets of jobs */
    GHashTable *newcomers; /* running in a gang, perhaps on CPUs that others are running on */
    int64_t slice_start;
};

struct gang *gang_new(void)
{
    struct gang *gang = g_new(struct gang, 1);
    *gang = (struct gang){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return gang;
}

void gang_free(struct gang *gang)
{
    g_hash_table_unref(gang->paused);
    g_hash_table_unref(gang->newcomers);
    g_free(gang);
}

static bool has_gangs(const struct core *core)
{
    return core->conf->preempt_mode & PREEMPT_GANG;
}

static bool shares_cpus(const struct job *job)
{
    return job->components[0].placement->shared;
}

void gang_pause(struct core *core, struct job *job)
{
    PB_SET(&job->run->status, paused, true);
    run_suspend(core, job);
}

static void set_member(GHashTable *set, struct job *job, bool is_member)
{
    if (is_member)
        g_hash_table_add(set, job);
    else
        g_hash_table_remove(set, job);
}

void gang_track(struct core *core, struct job *job)
{
    struct gang *gang = core->sched->gang;
    bool is_running = job->status.state == JOB_STATE__RUNNING;
    if (is_running)
        job->run->status.has_paused = job->run->status.paused = false;
    if (g_hash_table_size(gang->paused) == 0)
        gang->slice_start = core->now;
    set_member(gang->paused, job, job->status.state == JOB_STATE__SUSPENDED && job->run->status.paused);
    set_member(gang->newcomers, job, is_running && has_gangs(core) && shares_cpus(job));
}

/* Both lists are in order. */
static bool overlap(const NodeShare *one, const NodeShare *other)
{
    for (size_t i = 0, j = 0; i < one->n_cpu_ids && j < other->n_cpu_ids;) {
        if (one->cpu_ids[i] == other->cpu_ids[j])
            return true;
        ++*(one->cpu_ids[i] < other->cpu_ids[j] ? &i : &j);
    }
    return false;
}

static bool is_rival(const struct core *core, const struct job *job, const struct job *other)
{
    bool run_together = !has_gangs(core) && shares_cpus(job) && shares_cpus(other);
    return other != job && other->status.state != JOB_STATE__SUSPENDED && !run_together;
}

/* The jobs that are using some of this one's CPUs. The caller frees the list. */
static GPtrArray *find_rivals(const struct core *core, const struct job *job)
{
    GPtrArray *rivals = g_ptr_array_new();
    const struct occupancy *occupancy = job->run->occupancy;
    for (const struct slot *slot = occupancy->slots; slot < occupancy->slots + occupancy->slot_count; slot++) {
        EACH_EDGE (edge, core->timeline, slot->row) {
            struct job *other = edge->slot->occupancy->job;
            if (edge->slot->share && is_rival(core, job, other) && overlap(slot->share, edge->slot->share) &&
                !g_ptr_array_find(rivals, other, NULL))
                g_ptr_array_add(rivals, other);
        }
    }
    return rivals;
}

/* Whether the rival is one of the job's gang, and has had its turn. */
static bool must_yield(const struct core *core, const struct job *rival, const struct job *job)
{
    const struct occupancy *one = rival->run->occupancy, *other = job->run->occupancy;
    bool are_peers = one->rank.tier == other->rank.tier && one->preemptibility.worth == other->preemptibility.worth;
    return are_peers && shares_cpus(rival) && shares_cpus(job) && rival->status.state == JOB_STATE__RUNNING &&
           rival->run->status.segment_start && rival->run->status.segment_start < core->now;
}

static void offer_turn(struct core *core, struct job *job, bool slice_is_over)
{
    g_autoptr(GPtrArray) rivals = find_rivals(core, job);
    EACH_ITEM (const struct job, rival, rivals)
        if (!slice_is_over || !must_yield(core, rival, job))
            return;
    EACH_ITEM (struct job, rival, rivals)
        gang_pause(core, rival);
    run_resume(core, job);
}

/* Those that would preempt the others, and then those that have waited longest. */
static int next_in_turn_first(const void *left, const void *right)
{
    const struct job *one = left, *other = right;
    if (one->run->occupancy->preemptibility.worth != other->run->occupancy->preemptibility.worth)
        return one->run->occupancy->preemptibility.worth > other->run->occupancy->preemptibility.worth ? -1 : 1;
    if (one->run->status.suspend_time != other->run->status.suspend_time)
        return one->run->status.suspend_time < other->run->status.suspend_time ? -1 : 1;
    return one->status.serial < other->status.serial ? -1 : 1;
}

static int youngest_first(const void *left, const void *right)
{
    return ((const struct job *)left)->status.serial > ((const struct job *)right)->status.serial ? -1 : 1;
}

static void seat_newcomers(struct core *core)
{
    GHashTable *newcomers = core->sched->gang->newcomers;
    g_autoptr(GList) jobs = g_list_sort(g_hash_table_get_keys(newcomers), youngest_first);
    g_hash_table_remove_all(newcomers);
    for (const GList *link = jobs; link; link = link->next) {
        g_autoptr(GPtrArray) rivals = find_rivals(core, link->data);
        if (rivals->len)
            gang_pause(core, link->data);
    }
}

bool gang_run(struct core *core, bool changed)
{
    struct gang *gang = core->sched->gang;
    bool slice_is_over = gang_next_rotation(core) <= core->now;
    if (!slice_is_over && !changed && g_hash_table_size(gang->newcomers) == 0)
        return false;
    seat_newcomers(core);
    if (slice_is_over)
        gang->slice_start = core->now;
    g_autoptr(GList) jobs = g_list_sort(g_hash_table_get_keys(gang->paused), next_in_turn_first);
    for (const GList *link = jobs; link; link = link->next)
        offer_turn(core, link->data, slice_is_over);
    return true;
}

int64_t gang_next_rotation(const struct core *core)
{
    const struct gang *gang = core->sched->gang;
    return has_gangs(core) && g_hash_table_size(gang->paused) ? gang->slice_start + core->conf->time_slice : INT64_MAX;
}
