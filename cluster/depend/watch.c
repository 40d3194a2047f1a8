#include "cluster/depend/watch.h"

#include "cluster/federation/fed.h"
#include "cluster/job/array.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/outcomes.h"
#include "cluster/job/table.h"
#include "cluster/policy/members.h"

struct depends {
    GHashTable *watches; /* by key */
    GQueue marked;       /* ids of jobs */
};

static void watch_free(void *item)
{
    struct watch *watch = item;
    g_slist_free(watch->listeners);
    g_free(watch);
}

struct depends *depends_new(void)
{
    struct depends *depends = g_new0(struct depends, 1);
    depends->watches = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, watch_free);
    return depends;
}

void depends_free(struct depends *depends)
{
    g_hash_table_unref(depends->watches);
    g_queue_clear(&depends->marked);
    g_free(depends);
}

/* Its low half, which is all that g_int64_hash may look at, varies with both the job and the task. */
static uint64_t key_of(const Watch *target)
{
    uint32_t task = target->has_task ? target->task + 1 : 0;
    return (uint64_t)task << 32 | (target->job + task * 40503U);
}

static struct watch *find_watch(const struct core *core, const Watch *target)
{
    uint64_t key = key_of(target);
    return g_hash_table_lookup(core->depends->watches, &key);
}

static void ask(struct core *core, const struct watch *watch)
{
    FED_POST(core, watch->origin, watches, &watch->target);
}

static void tell(struct core *core, const struct watch *watch, const char *listener)
{
    FED_POST(core, listener, outcomes, &watch->outcome);
}

void watches_mark_job(struct core *core, const struct job *job)
{
    g_queue_push_tail(&core->depends->marked, GUINT_TO_POINTER(job_id(job)));
}

static void take_outcome(struct core *core, struct watch *watch, Outcome outcome)
{
    outcome.watch = &watch->target;
    outcome.user = g_intern_string(outcome.user);
    outcome.account = g_intern_string(outcome.account);
    watch->outcome = outcome;
    watch->answered = true;
    for (const GList *link = watch->dependants.head; link; link = link->next)
        watches_mark_job(core, link->data);
    for (const GSList *link = watch->listeners; link; link = link->next)
        tell(core, watch, link->data);
    if (outcome.ended || outcome.unknown)
        g_clear_slist(&watch->listeners, NULL);
    requests_wake(core, watch);
}

static bool same_facts(const Outcome *one, const Outcome *other)
{
    return one->unknown == other->unknown && one->started_at == other->started_at && one->ended == other->ended &&
           one->succeeded == other->succeeded && one->user == other->user;
}

static void refresh(struct core *core, struct watch *watch)
{
    Outcome outcome = outcomes_find(core, &watch->target);
    if (watch->answered && same_facts(&outcome, &watch->outcome))
        return;
    PB_SET(&outcome, revision, fed_stamp(core));
    take_outcome(core, watch, outcome);
}

struct watch *watch_get(struct core *core, const Watch *target)
{
    struct watch *watch = find_watch(core, target);
    if (!watch) {
        watch = g_new0(struct watch, 1);
        watch->key = key_of(target);
        watch__init(&watch->target);
        pb_overlay(&watch->target, target);
        watch->origin = members_origin(core, target->job);
        g_hash_table_insert(core->depends->watches, &watch->key, watch);
    }
    watch->used_at = core->now;
    if (watch->origin && !watch->answered)
        ask(core, watch);
    return watch;
}

const Outcome *watch_outcome(struct core *core, struct watch *watch)
{
    if (!watch->origin && !watch->answered)
        refresh(core, watch);
    return watch->answered ? &watch->outcome : NULL;
}

void watch_doubt(struct watch *watch)
{
    watch->answered = false;
}

static void note_change(struct core *core, uint32_t id, const uint32_t *task)
{
    Watch target = WATCH__INIT;
    target.job = id;
    if (task)
        PB_SET(&target, task, *task);
    struct watch *watch = find_watch(core, &target);
    if (watch && !watch->origin)
        refresh(core, watch);
}

void watches_note_change(struct core *core, const struct job *job)
{
    if (g_hash_table_size(core->depends->watches) == 0)
        return;
    for (size_t i = 0; i < job->component_count; i++)
        note_change(core, job->components[i].id, NULL);
    if (!job->array)
        return;
    note_change(core, job->array->id, NULL);
    if (!array_is_remainder(job))
        note_change(core, job->array->id, &job->status.array_task);
    else if (job_is_finished(job))
        EACH_BIT (task, job->array->waiting)
            note_change(core, job->array->id, &(uint32_t){task});
}

bool watches_recheck(struct core *core)
{
    bool any = !g_queue_is_empty(&core->depends->marked);
    while (!g_queue_is_empty(&core->depends->marked)) {
        struct job *job = jobs_find(core, GPOINTER_TO_UINT(g_queue_pop_head(&core->depends->marked)));
        if (job && job->dependency)
            job_reconsider(core, job);
    }
    return any;
}

static bool awaits_news(const struct watch *watch)
{
    return watch->origin && !(watch->answered && watch->outcome.ended);
}

/* A cluster that has left the federation will say no more of its jobs. */
static void give_up(struct core *core, struct watch *watch)
{
    Outcome outcome = OUTCOME__INIT;
    PB_SET(&outcome, unknown, true);
    if (!watch->outcome.unknown || !watch->answered)
        take_outcome(core, watch, outcome);
}

static gboolean repeat_or_drop(void *key G_GNUC_UNUSED, void *item, void *context)
{
    struct core *core = context;
    struct watch *watch = item;
    if (watch->dependants.length == 0 && !watch->listeners && watch->used_at + FED_REPEAT_SECONDS < core->now)
        return true;
    if (awaits_news(watch) && !members_find(core, watch->origin))
        give_up(core, watch);
    else if (awaits_news(watch) && fed_peer(core, watch->origin)->due)
        ask(core, watch);
    return false;
}

void watches_repeat(struct core *core)
{
    g_hash_table_foreach_remove(core->depends->watches, repeat_or_drop, core);
}

static int by_job(const void *left, const void *right)
{
    const struct watch *one = left, *other = right;
    return (one->target.job > other->target.job) - (one->target.job < other->target.job);
}

GList *watches_list(const struct core *core)
{
    return g_list_sort(g_hash_table_get_values(core->depends->watches), by_job);
}

void watch_take_question(struct core *core, const char *sender, const Watch *target)
{
    if (!members_find(core, sender) || members_origin(core, target->job))
        return;
    struct watch *watch = watch_get(core, target);
    const Outcome *outcome = watch_outcome(core, watch);
    if (!outcome)
        return;
    if (!outcome->ended && !outcome->unknown && !g_slist_find(watch->listeners, sender))
        watch->listeners = g_slist_prepend(watch->listeners, (void *)sender);
    tell(core, watch, sender);
}

void watch_take_outcome(struct core *core, const char *sender, const Outcome *news)
{
    Outcome outcome = OUTCOME__INIT;
    pb_overlay(&outcome, news);
    struct watch *watch = find_watch(core, outcome.watch);
    if (watch && watch->origin == sender && (!watch->answered || outcome.revision > watch->outcome.revision))
        take_outcome(core, watch, outcome);
}
