#include "tests/unit/cluster/federation_story.h"

#include <math.h>
#include <stdio.h>

#include "cluster/federation/grant.h"
#include "cluster/federation/guest.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/outcomes.h"
#include "cluster/job/table.h"
#include "cluster/node/machine.h"
#include "tests/unit/cluster/bank.h"

enum {
    STEPS = 150,
    THROTTLE = 2,
    ALLOCATED_MINUTES = 10,
    LONGEST_DELAY_SECONDS = 13,
    HEALING_ROUNDS = 100,
    LARGE_FEDERATION = 14, /* enough for a lot to be offered in four rounds */
};

/* What the user was told. */
struct promise {
    uint32_t id;
    uint32_t parent;
    uint32_t tasks;
    const char *name;
    const char *only_on; /* the one cluster that can run it, or NULL */
    bool is_singleton;
    bool cancelled;
    GHashTable *runs_at_cancel; /* the names of the runs that could still start then */
};

struct story_tally {
    unsigned runs;
    unsigned runs_away;
};

struct story {
    struct net *net;
    enum story_rule rule;
    GPtrArray *promises;
    GPtrArray *launched;
    GHashTable *runs; /* the names of those that have started */
    bool any_abandoned;
    struct story_tally *tally;
    arena *pool;
    char *breach;
};

static void breach(struct story *story, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void breach(struct story *story, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!story->breach)
        story->breach = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static struct promise *any_promise(struct story *story)
{
    return story->promises->len ? story->promises->pdata[net_roll(story->net, story->promises->len)] : NULL;
}

static struct rig *any_rig(struct story *story)
{
    return story->net->rigs[net_roll(story->net, story->net->count)];
}

static struct promise *promise_for(const struct story *story, const JobView *job)
{
    EACH_ITEM (struct promise, promise, story->promises)
        if (promise->id == (job->array ? job->array->id : job->id))
            return promise;
    return NULL;
}

static const char *run_name(struct story *story, uint32_t id, uint32_t run)
{
    return arena_printf(story->pool, "run %u of job %u", run, id);
}

static Outcome outcome_of(const struct story *story, uint32_t id)
{
    Watch watch = WATCH__INIT;
    watch.job = id;
    return outcomes_find(net_origin(story->net, id)->core, &watch);
}

static void submit_one(struct story *story, struct rig *origin, const char *fields, struct promise promise)
{
    struct net *net = story->net;
    Submission *submission = rig_submission(origin, fields);
    submission->viable_elsewhere = promise.only_on ? "all" : NULL;
    submission->components[0]->name = promise.name =
        promise.is_singleton ? "only" : arena_printf(story->pool, "job%u", story->promises->len);
    for (size_t i = 0; net->bank && i < submission->n_components; i++)
        PB_SET(submission->components[i], time_limit, ALLOCATED_MINUTES);
    const Envelope *request = rig_request(origin, "ann", VERB__JOB_SUBMIT, submission);
    rig_deliver(origin, (struct address){ROLE_FEDD}, request);
    rig_settle(origin);
    /* One that waits to hear of its parent is repeated, as fedd would, since its controller may crash meanwhile. */
    const Submitted *reply;
    for (GError *err = NULL; !(reply = rig_reply(origin, request, &err)); g_clear_error(&err)) {
        if (error_code(err) != ERR__TIMED_OUT)
            fail_msg("\"%s\" was refused: %s", fields, err->message);
        net_run(net, 1);
        rig_deliver(origin, (struct address){ROLE_FEDD}, request);
        rig_settle(origin);
    }
    promise.id = reply->id;
    g_ptr_array_add(story->promises, arena_copy(story->pool, &promise, sizeof promise));
}

static void submit(struct story *story)
{
    struct net *net = story->net;
    struct rig *origin = net->rigs[net_roll(net, 2)];
    struct promise promise = {.tasks = 1};
    const struct promise *parent = any_promise(story);
    const char *fields = arena_printf(story->pool, "tasks=%u", 1 + net_roll(net, 4));
    uint32_t kind = net_roll(net, 9), copies = 1;
    if (kind == 0) {
        promise.tasks = 5;
        fields = arena_printf(story->pool, "array=1-5%%%d tasks=2", THROTTLE);
    } else if (kind == 1) {
        fields = "tasks=2 : tasks=1";
    } else if (kind == 2) {
        promise.is_singleton = true;
        fields = "dependency=singleton";
        origin = any_rig(story);
    } else if (kind == 3 && parent) {
        promise.parent = parent->id;
        fields = arena_printf(story->pool, "dependency=afterany:%u", parent->id);
        origin = any_rig(story);
    } else if (kind == 4) {
        promise.only_on = any_rig(story)->core->name;
        fields = arena_printf(story->pool, "%s features=%s", fields, promise.only_on);
    } else if (kind == 5 && !net->bank) {
        copies += net_roll(net, 2 * net->count);
    }
    while (copies--)
        submit_one(story, origin, fields, promise);
}

static GPtrArray *records_of(const struct story *story, const struct promise *promise)
{
    const struct core *origin = net_origin(story->net, promise->id)->core;
    if (array_find(origin, promise->id))
        return array_jobs(array_find(origin, promise->id));
    GPtrArray *jobs = g_ptr_array_new();
    if (jobs_find(origin, promise->id))
        g_ptr_array_add(jobs, jobs_find(origin, promise->id));
    return jobs;
}

static void cancel(struct story *story)
{
    struct promise *promise = any_promise(story);
    if (!promise || promise->cancelled)
        return;
    promise->cancelled = true;
    promise->runs_at_cancel = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) jobs = records_of(story, promise);
    EACH_ITEM (const struct job, job, jobs)
        if (job_is_away(job))
            g_hash_table_add(promise->runs_at_cancel, (void *)run_name(story, job_id(job), job->status.run));
    struct rig *origin = net_origin(story->net, promise->id);
    JobSignal order = JOB_SIGNAL__INIT;
    order.filter = rig_filter(origin, "%u", promise->id);
    assert_non_null(rig_ask(origin, "ann", VERB__JOB_SIGNAL, &order, NULL));
}

static void edit(struct story *story)
{
    const struct promise *promise = any_promise(story);
    if (!promise)
        return;
    struct rig *origin = net_origin(story->net, promise->id);
    JobUpdate order = JOB_UPDATE__INIT;
    order.filter = rig_filter(origin, "%u", promise->id);
    order.changes = rig_spec(origin, arena_printf(story->pool, "comment=%u", net_roll(story->net, 1000)));
    assert_non_null(rig_ask(origin, "ann", VERB__JOB_UPDATE, &order, NULL));
}

static const JobView *any_running(struct story *story, const struct rig *rig)
{
    const Launch *launch = rig->running->len ? rig->running->pdata[net_roll(story->net, rig->running->len)] : NULL;
    return launch ? launch->components[0] : NULL;
}

static void requeue(struct story *story)
{
    struct rig *rig = any_rig(story);
    const JobView *job = any_running(story, rig);
    if (!job)
        return;
    JobControl order = JOB_CONTROL__INIT;
    order.filter =
        job->array ? rig_filter(rig, "%u_%u", job->array->id, job->array->task) : rig_filter(rig, "%u", job->id);
    order.action = JOB_CONTROL__ACTION__REQUEUE;
    assert_non_null(rig_ask(rig, "ann", VERB__JOB_CONTROL, &order, NULL));
}

/* Whatever comes of these, the allocations must hold. */
static void change_a_cost(struct story *story)
{
    struct rig *rig = any_rig(story);
    const JobView *job = any_running(story, rig);
    if (!job)
        return;
    JobUpdate update = JOB_UPDATE__INIT;
    JobControl control = JOB_CONTROL__INIT;
    update.filter = control.filter = rig_filter(rig, "%u", job->id);
    update.changes = rig_spec(rig, arena_printf(story->pool, "time_limit=%u", 8 + net_roll(story->net, 6)));
    control.action = net_roll(story->net, 3) ? JOB_CONTROL__ACTION__RESUME : JOB_CONTROL__ACTION__SUSPEND;
    const bool updates = net_roll(story->net, 2);
    rig_deliver(rig, (struct address){ROLE_FEDD},
                updates ? rig_request(rig, "root", VERB__JOB_UPDATE, &update)
                        : rig_request(rig, "root", VERB__JOB_CONTROL, &control));
    rig_settle(rig);
}

static void finish_a_job(struct story *story)
{
    struct rig *rig = any_rig(story);
    const JobView *job = any_running(story, rig);
    if (job)
        rig_exit(rig, job->id, 0);
}

static void lose_nodes(struct story *story)
{
    struct rig *rig = any_rig(story);
    g_ptr_array_set_size(rig->running, 0);
    rig->spool++;
    rig_restart(rig, NULL);
}

static void split(struct story *story)
{
    for (size_t i = 0; i < story->net->count; i++)
        story->net->side[i] = net_roll(story->net, 4) == 0;
}

static void abandon(struct story *story)
{
    struct rig *origin = any_rig(story);
    HolderLost lost = HOLDER_LOST__INIT;
    lost.cluster = any_rig(story)->core->name;
    const JobFailures *reply = rig_ask(origin, "root", VERB__HOLDER_ABANDON, &lost, NULL);
    story->any_abandoned |= reply && reply->done;
}

/* The origin is handed the word that its holder never gave. */
static void time_claims_out(struct story *story)
{
    EACH_ITEM (const struct promise, promise, story->promises) {
        struct rig *origin = net_origin(story->net, promise->id);
        const struct job *job = jobs_find(origin->core, promise->id);
        if (!job || !job_is_away(job) || job_claim(job)->report)
            continue;
        RunReport forged = {PROTOBUF_C_MESSAGE_INIT(&run_report__descriptor), job_claim(job)->token, promise->id};
        grant_take_report(origin->core, g_intern_string(job_claim(job)->holder), &forged);
        rig_settle(origin);
    }
}

static void let_time_pass(struct story *story)
{
    if (story->rule == STORY_CLAIMS_TIME_OUT)
        time_claims_out(story);
    net_advance(story->net, 1 + net_roll(story->net, 3));
}

static void deliver_some(struct story *story)
{
    for (uint32_t count = net_roll(story->net, 4 * story->net->count); count > 0 && net_step(story->net);)
        count--;
}

static void restart(struct story *story)
{
    rig_restart(any_rig(story), NULL);
}

static const struct {
    void (*act)(struct story *story);
    uint32_t odds; /* in a hundred */
    bool is_trouble;
} actions[] = {
    {deliver_some, 46}, {submit, 13},          {finish_a_job, 16},       {cancel, 3},
    {edit, 4},          {requeue, 3},          {let_time_pass, 8, true}, {split, 3, true},
    {restart, 2, true}, {lose_nodes, 1, true}, {abandon, 1, true},
};

static void audit_launch(struct story *story, const Launch *launch)
{
    const JobView *job = launch->components[0];
    const struct promise *promise = promise_for(story, job);
    const char *run = run_name(story, job->id, job->run);
    story->tally->runs++;
    story->tally->runs_away += !g_str_equal(job->origin, job->cluster);
    if (!g_hash_table_add(story->runs, (void *)run))
        breach(story, "%s started twice", run);
    if (!g_str_equal(job->spec->name, promise->name))
        breach(story, "%s has the name of %s", run, job->spec->name);
    if (promise->cancelled && !g_hash_table_contains(promise->runs_at_cancel, run) && !story->any_abandoned)
        breach(story, "%s was granted after it was cancelled", run);
    if (promise->parent && !outcome_of(story, promise->parent).ended)
        breach(story, "%s started before its parent ended", run);
}

/* A run that was given up may still be going, as its administrator was warned. */
static void audit_running(struct story *story)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    unsigned singletons = 0;
    for (size_t i = 0; i < story->net->count && !story->any_abandoned; i++) {
        EACH_ITEM (const Launch, launch, story->net->rigs[i]->running) {
            struct promise *promise = promise_for(story, launch->components[0]);
            unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, promise)) + 1;
            g_hash_table_insert(counts, promise, GUINT_TO_POINTER(count));
            if (count > MIN(promise->tasks, THROTTLE))
                breach(story, "job %u has %u runs at once", promise->id, count);
            if ((singletons += promise->is_singleton) > 1)
                breach(story, "two singletons are running");
        }
    }
}

static void audit(struct story *story)
{
    EACH_ITEM (const Launch, launch, story->launched)
        audit_launch(story, launch);
    g_ptr_array_set_size(story->launched, 0);
    audit_running(story);
    if (story->net->bank && bank_audit(story->net))
        breach(story, "%s", bank_audit(story->net));
    EACH_ITEM (const struct promise, promise, story->promises)
        if (outcome_of(story, promise->id).unknown)
            breach(story, "job %u is lost", promise->id);
}

static bool could_start(const struct job *job)
{
    return job_is_pending(job) && !job_claim(job) && job->status.eligible_time &&
           (!job->array || job->array->active < THROTTLE);
}

static void audit_idle_clusters(struct story *story)
{
    net_drain(story->net);
    EACH_ITEM (const struct promise, promise, story->promises) {
        g_autoptr(GPtrArray) jobs = records_of(story, promise);
        bool waits = false;
        EACH_ITEM (const struct job, job, jobs)
            waits |= could_start(job);
        for (size_t i = 0; waits && i < story->net->count; i++) {
            const struct rig *rig = story->net->rigs[i];
            if (rig->running->len == 0 && (!promise->only_on || promise->only_on == rig->core->name))
                breach(story, "job %u waits while %s is idle", promise->id, rig->core->name);
        }
    }
}

static const char *find_unsettled(const struct story *story)
{
    EACH_ITEM (const struct promise, promise, story->promises)
        if (!outcome_of(story, promise->id).ended)
            return arena_printf(story->pool, "job %u has not ended", promise->id);
    for (size_t i = 0; i < story->net->count; i++) {
        const struct core *core = story->net->rigs[i]->core;
        EACH_VALUE (const struct job, job, core->fed->claims)
            if (!job->guest->settled)
                return arena_printf(story->pool, "%s still has a claim on job %u", core->name, job_id(job));
        if (core->jobs->unfinished || g_hash_table_size(core->fed->lots) || core->machine->usage[0].cpus ||
            core->machine->usage[1].cpus)
            return arena_printf(story->pool, "%s is not idle", core->name);
    }
    return NULL;
}

static void heal(struct story *story)
{
    struct net *net = story->net;
    net_heal(net);
    for (int round = 0; round < HEALING_ROUNDS && find_unsettled(story) && !story->breach; round++) {
        net_drain(net);
        audit(story);
        bool any_ran = false;
        for (size_t i = 0; i < net->count; i++) {
            for (struct rig *rig = net->rigs[i]; rig->running->len; any_ran = true) {
                rig_exit(rig, any_running(story, rig)->id, 0);
                audit(story);
            }
        }
        if (!any_ran)
            net_advance(net, FED_REPEAT_SECONDS);
    }
    if (find_unsettled(story))
        breach(story, "after healing, %s", find_unsettled(story));
    EACH_ITEM (const struct promise, promise, story->promises)
        if (!promise->cancelled && !outcome_of(story, promise->id).succeeded)
            breach(story, "job %u did not complete, and nobody cancelled it", promise->id);
}

/* The last allocation is topped up to what a job of one CPU and whole minutes needs. Then that job must start, on any
 * cluster, and one a minute longer must not. */
static void spend_the_rest(struct story *story)
{
    struct net *net = story->net;
    struct rig *rig = any_rig(story);
    double left = 0;
    for (size_t i = 0; i < net->bank->count; i++)
        left += allocation_hours(net->bank->allocations[i]->total) * 3600 - bank_spent(net, net->bank->allocations[i]);
    const int64_t minutes = llround(left) / 60 + 1;
    bank_credit(net, net->bank->allocations[net->bank->count - 1],
                minutes * 60 + rig->conf->kill_wait + 2 - llround(left));
    net_run(net, LONGEST_DELAY_SECONDS);

    for (int64_t extra = 1; extra >= 0; extra--) {
        uint32_t id =
            rig_submit(rig, "ann",
                       arena_printf(story->pool, "clusters=%s time_limit=%ld", rig->core->name, minutes + extra), NULL);
        net_drain(net);
        if (!g_str_has_prefix(rig_status(rig, id), extra ? "PENDING AllocationExhausted" : "RUNNING"))
            breach(story, "after healing, a job of %ld minutes is %s", minutes + extra, rig_status(rig, id));
    }
}

/* They pay for half the CPUs at most, and the first soon runs out. */
static void open_allocations(struct story *story)
{
    struct net *net = story->net;
    bank_grant(net, 10 + net_roll(net, 200), "end_time=1900000000");
    bank_grant(net, net_roll(net, 1500), "account=phys");
    bank_grant(net, 5000, "");
    net->bank->reissues = story->rule == STORY_SLICES_TIME_OUT;
    net_run(net, 1);
}

static void act(struct story *story)
{
    if (story->net->bank && net_roll(story->net, 10) == 0)
        change_a_cost(story);
    if (story->net->bank) {
        deliver_some(story);
        audit(story);
    }
    uint32_t roll = net_roll(story->net, 100);
    size_t i = 0;
    for (; roll >= actions[i].odds; i++)
        roll -= actions[i].odds;
    if (story->rule == STORY_WITHOUT_TIMERS && actions[i].is_trouble)
        audit_idle_clusters(story);
    else
        actions[i].act(story);
}

/* NULL if every promise held, or else the first that did not, which the caller frees. Adds to tally. */
static char *story_play(uint32_t seed, enum story_rule rule, struct story_tally *tally)
{
    bool is_large = rule < STORY_WITH_ALLOCATIONS && seed % 25 == 0;
    g_autoptr(test_net) net = net_new(seed, is_large ? LARGE_FEDERATION : 3 + seed % 3, "MinJobAge=5\n");
    g_autoptr(GPtrArray) promises = g_ptr_array_new();
    g_autoptr(GPtrArray) launched = g_ptr_array_new();
    g_autoptr(GHashTable) runs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(arena) pool = arena_new();
    struct story story = {net, rule, promises, launched, runs, .tally = tally, .pool = pool};
    for (size_t i = 0; i < net->count; i++)
        net->rigs[i]->launched = launched;

    if (rule >= STORY_WITH_ALLOCATIONS)
        open_allocations(&story);
    net->faulty = rule != STORY_WITHOUT_TIMERS;
    for (int step = 0; step < STEPS && !story.breach; step++) {
        act(&story);
        audit(&story);
    }
    heal(&story);
    if (net->bank && !story.breach)
        spend_the_rest(&story);
    EACH_ITEM (struct promise, promise, promises)
        g_clear_pointer(&promise->runs_at_cancel, g_hash_table_unref);
    return story.breach;
}

void story_play_seeds(enum story_rule rule, unsigned count)
{
    unsigned first = 1, last = count;
    const char *seeds = g_getenv("SKERRY_SEEDS");
    if (seeds) {
        char *rest;
        first = last = strtoul(seeds, &rest, 10);
        last = *rest == '-' ? strtoul(rest + 1, NULL, 10) : first;
    }
    struct story_tally tally = {0};
    for (unsigned seed = first; seed <= last; seed++) {
        g_autofree char *breach = story_play(seed, rule, &tally);
        if (breach)
            fail_msg("SKERRY_SEEDS=%u: %s", seed, breach);
    }
    printf("%u runs, %u of them away from their origin\n", tally.runs, tally.runs_away);
    assert_true(first == last || tally.runs_away * 10 > tally.runs);
}

bool story_catches(enum story_rule rule, const char *words)
{
    struct story_tally tally = {0};
    bool caught = false;
    for (unsigned seed = 1; seed <= 500 && !caught; seed++) {
        g_autofree char *breach = story_play(seed, rule, &tally);
        caught = breach && strstr(breach, words);
    }
    return caught;
}
