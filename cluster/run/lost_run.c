#include "cluster/run/lost_run.h"

#include "cluster/base/outbox.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/record.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/identity.h"
#include "cluster/run/outcome.h"
#include "cluster/run/segment.h"
#include "common/job/usage.h"

enum {
    DOUBT_SECONDS = 24 * 60 * 60,
    REVIEW_SECONDS = 60,
    MAX_AWAITED = 64, /* besides the script: any few nodes of a wide step can say how long it ran */
};

struct lost_run {
    LostRun *record;
    arena *pool;
};

struct lost_runs {
    GTree *all;          /* by record: in order of serial and run */
    GHashTable *by_node; /* an interned name to the runs that await it, with one entry for each step */
    int64_t review_at;
};

static int compare_runs(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const LostRun *one = left, *other = right;
    if (one->serial != other->serial)
        return one->serial < other->serial ? -1 : 1;
    return (one->run > other->run) - (one->run < other->run);
}

static struct lost_run *find_run(const struct core *core, uint64_t serial, uint32_t run)
{
    return g_tree_lookup(core->lost_runs->all, &(LostRun){.serial = serial, .run = run});
}

/* NULL once the job has been requeued or purged. */
static struct job *find_job(const struct core *core, uint64_t serial, uint32_t run)
{
    struct job *job = g_tree_lookup(core->jobs->by_serial, &serial);
    return job && job->run && job->status.run == run ? job : NULL;
}

static bool is_same_step(const StepKey *one, const StepKey *other)
{
    return one->serial == other->serial && one->run == other->run && one->step == other->step &&
           one->component == other->component && g_str_equal(one->node, other->node);
}

static AwaitedResult **find_awaited(const LostRun *record, const StepKey *key)
{
    for (size_t i = 0; record && i < record->n_awaited; i++)
        if (is_same_step(record->awaited[i]->key, key))
            return &record->awaited[i];
    return NULL;
}

/* A batch job lasts as long as its script, and any other at least as long as its steps. */
void lost_run_await(struct core *core, const struct node_step *node_step)
{
    const struct step *step = node_step->step;
    struct job *job = step->job;
    struct run *run = job->run;
    if (!job_is_ending(job))
        return;
    if (!run->status.lost)
        run->status.lost = PB_NEW(run->pool, lost_run);
    if (step_id(step) == SPECIAL_STEP__EXTERN) /* it only follows the run */
        return;
    run->status.lost->given_up_at = core->now;
    if (run->status.lost->n_awaited >= MAX_AWAITED && step_id(step) != SPECIAL_STEP__BATCH)
        return;

    StepKey key = node_step_key(node_step);
    AwaitedResult *awaited = PB_NEW(run->pool, awaited_result);
    awaited->key = pb_copy(run->pool, &key);
    awaited->started_ms = step_started_at(job, step->record) * INT64_C(1000) + step->record->start_ms % 1000;
    awaited->measures_run = !job_is_batch(job) || step_id(step) == SPECIAL_STEP__BATCH;
    PB_APPEND(run->pool, run->status.lost, awaited, awaited);
}

static bool may_correct_step(const LostRun *record, uint32_t id)
{
    for (size_t i = 0; record && i < record->n_awaited; i++)
        if (record->awaited[i]->key->step == id)
            return true;
    return record && id == SPECIAL_STEP__EXTERN;
}

static bool may_lengthen_run(const LostRun *record)
{
    for (size_t i = 0; i < record->n_awaited; i++)
        if (record->awaited[i]->measures_run)
            return true;
    return false;
}

void lost_run_keep_step(const struct step *step)
{
    struct run *run = step->job->run;
    for (size_t i = 0; may_correct_step(run->status.lost, step_id(step)) && i < step->record->n_views; i++) {
        StepView view = *step->record->views[i];
        view.n_shares = 0;
        PB_APPEND(run->pool, run->status.lost, steps, pb_copy(run->pool, &view));
    }
}

static ProtobufCBinaryData store_key(struct core *core, const LostRun *record)
{
    return batch_name_key(arena_printf(core->batch->pool, "%" G_GUINT64_FORMAT ".%u", record->serial, record->run));
}

static void store(struct core *core, const LostRun *record)
{
    batch_put(core->batch, RECORD_LOST_RUN, store_key(core, record), record);
}

static void add(struct core *core, const LostRun *record)
{
    arena *pool = arena_new_tight();
    struct lost_run *lost = ARENA_NEW(pool, struct lost_run, 1);
    *lost = (struct lost_run){pb_copy(pool, record), pool};
    g_tree_insert(core->lost_runs->all, lost->record, lost);
    for (size_t i = 0; i < record->n_awaited; i++) {
        const char *node = g_intern_string(record->awaited[i]->key->node);
        GPtrArray *runs = g_hash_table_lookup(core->lost_runs->by_node, node);
        if (!runs)
            g_hash_table_insert(core->lost_runs->by_node, (void *)node, runs = g_ptr_array_new());
        g_ptr_array_add(runs, lost);
    }
}

void lost_run_open(struct core *core, struct job *job)
{
    RunStatus *run = &job->run->status;
    LostRun *record = g_steal_pointer(&run->lost);
    if (!record || record->n_awaited == 0)
        return;
    const int64_t seconds = MIN(record->given_up_at - job->status.end_time, outcome_longest(core, run) - run->elapsed);
    if (seconds <= 0)
        return;
    record->serial = job->status.serial;
    record->run = job->status.run;
    record->elapsed = run->elapsed;
    record->end_time = job->status.end_time;
    record->next_index = run->segment;
    record->given_up_at = record->end_time + seconds;
    if (may_lengthen_run(record))
        record->n_doubtful = segments_reserve(core, job, record->end_time, record->given_up_at, &record->doubtful);
    add(core, record);
    store(core, record);
}

/* After the last, the run is freed, and what is still in doubt is never charged. */
static void stop_awaiting(struct core *core, struct lost_run *lost, AwaitedResult **awaited)
{
    LostRun *record = lost->record;
    const char *node = g_intern_string((*awaited)->key->node);
    GPtrArray *runs = g_hash_table_lookup(core->lost_runs->by_node, node);
    g_ptr_array_remove(runs, lost);
    if (runs->len == 0)
        g_hash_table_remove(core->lost_runs->by_node, node);
    *awaited = record->awaited[--record->n_awaited];
    if (record->n_awaited > 0) {
        store(core, record);
        return;
    }
    for (size_t i = 0; i < record->n_doubtful; i++)
        allocation_pay(core, record->doubtful[i], record->doubtful[i]->start_time);
    batch_delete(core->batch, RECORD_LOST_RUN, store_key(core, record));
    g_tree_remove(core->lost_runs->all, record);
    core_need_pass(core);
}

static void charge_until(struct core *core, LostRun *record, int64_t end_time)
{
    for (size_t i = 0; i < record->n_doubtful; i++) {
        Segment *rest = record->doubtful[i];
        Segment piece = *rest;
        piece.end_time = MIN(end_time, rest->end_time);
        if (piece.end_time <= piece.start_time)
            continue;
        piece.index = record->next_index++;
        Change change = CHANGE__INIT;
        change.segment = &piece;
        outbox_add(core, &change);
        allocation_pay(core, rest, piece.end_time);
        rest->start_time = piece.end_time;
        allocation_reserve(core, rest);
    }
}

static void lengthen_step(struct core *core, StepView *view, int64_t seconds)
{
    view->end_time += MAX(0, seconds);
    view->elapsed += MAX(0, seconds);
    Change change = CHANGE__INIT;
    change.step = view;
    outbox_add(core, &change);
}

/* Not if it had ended before the rest of the job. */
static bool is_in_doubt(const LostRun *record, uint32_t component)
{
    for (size_t i = 0; i < record->n_doubtful; i++)
        if (record->doubtful[i]->component == component)
            return true;
    return false;
}

static void lengthen_run(struct core *core, LostRun *record, int64_t seconds)
{
    struct job *job = find_job(core, record->serial, record->run);
    record->elapsed += seconds;
    record->end_time += seconds;
    charge_until(core, record, record->end_time);
    if (job) {
        job->run->status.elapsed = job->run->status.ran = record->elapsed;
        job->status.end_time = record->end_time;
        job_changed(core, job);
    }
    for (size_t i = 0; i < record->n_jobs; i++) {
        Change change = CHANGE__INIT;
        change.job = record->jobs[i];
        change.job->elapsed = record->elapsed;
        change.job->end_time = record->end_time;
        outbox_add(core, &change);
    }
    for (size_t i = 0; i < record->n_steps; i++) {
        StepView *view = record->steps[i];
        if (view->id == SPECIAL_STEP__EXTERN && is_in_doubt(record, view->component))
            lengthen_step(core, view, record->end_time - view->end_time);
    }
}

static void amend_step(struct core *core, struct lost_run *lost, const StepResult *result, int64_t elapsed)
{
    for (size_t i = 0; i < lost->record->n_steps; i++) {
        StepView *view = lost->record->steps[i];
        if (view->id != result->key->step || view->component != result->key->component)
            continue;
        if (result->usage)
            usage_merge(view, result->usage, lost->pool);
        lengthen_step(core, view, elapsed - view->elapsed);
    }
}

/* A launch that reaches its node only when that is back is killed at once, which must not round up to a second. */
static uint64_t measured_ms(const StepResult *result)
{
    const uint64_t ran_ms = PB_GET(result, ran_ms, result->elapsed_ms);
    return ran_ms < 1000 ? 0 : ran_ms;
}

bool lost_run_take_result(struct core *core, const StepResult *result)
{
    const StepKey *key = result->key;
    struct lost_run *lost = find_run(core, key->serial, key->run);
    AwaitedResult **awaited = lost ? find_awaited(lost->record, key) : NULL;
    if (!awaited) {
        const struct job *job = find_job(core, key->serial, key->run);
        return !job || !find_awaited(job->run->status.lost, key);
    }
    LostRun *record = lost->record;
    const int64_t longest = record->elapsed + record->given_up_at - record->end_time;
    const uint64_t ran_ms = measured_ms(result);
    const int64_t until = (int64_t)MIN(((*awaited)->started_ms + ran_ms) / 1000, (uint64_t)longest);
    if ((*awaited)->measures_run && until > record->elapsed)
        lengthen_run(core, record, until - record->elapsed);
    amend_step(core, lost, result, until - (int64_t)(*awaited)->started_ms / 1000);
    stop_awaiting(core, lost, awaited);
    return true;
}

static bool is_held(const NodeHello *hello, const StepKey *key)
{
    for (size_t i = 0; i < hello->n_held; i++)
        if (is_same_step(hello->held[i], key))
            return true;
    return false;
}

static AwaitedResult **find_forgotten(const LostRun *record, const char *node, const NodeHello *hello)
{
    for (size_t i = 0; i < record->n_awaited; i++)
        if (g_str_equal(record->awaited[i]->key->node, node) && !is_held(hello, record->awaited[i]->key))
            return &record->awaited[i];
    return NULL;
}

void lost_run_note_hello(struct core *core, const char *node, const NodeHello *hello)
{
    GPtrArray *awaiting = g_hash_table_lookup(core->lost_runs->by_node, node);
    if (!awaiting)
        return;
    g_autoptr(GPtrArray) runs = g_ptr_array_copy(awaiting, NULL, NULL);
    EACH_ITEM (struct lost_run, lost, runs) {
        AwaitedResult **forgotten = find_forgotten(lost->record, node, hello);
        if (forgotten)
            stop_awaiting(core, lost, forgotten);
    }
}

static void expire(struct core *core)
{
    if (core->now < core->lost_runs->review_at)
        return;
    core->lost_runs->review_at = core->now + REVIEW_SECONDS;
    g_autoptr(GPtrArray) expired = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(core->lost_runs->all); at; at = g_tree_node_next(at))
        if (((const LostRun *)g_tree_node_key(at))->given_up_at + DOUBT_SECONDS <= core->now)
            g_ptr_array_add(expired, g_tree_node_value(at));
    EACH_ITEM (struct lost_run, lost, expired)
        for (size_t left = lost->record->n_awaited; left > 0; left--)
            stop_awaiting(core, lost, lost->record->awaited);
}

void lost_run_keep_job(struct core *core, const struct job *job)
{
    struct lost_run *lost = job->run ? find_run(core, job->status.serial, job->status.run) : NULL;
    if (!lost || lost->record->n_jobs > 0)
        return;
    for (size_t i = 0; i < job->component_count; i++)
        if (!job->components[i].placement->final_view)
            PB_APPEND(lost->pool, lost->record, jobs, pb_copy(lost->pool, job_accounting_view(core, job, i)));
    store(core, lost->record);
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_PURGED)
        lost_run_keep_job(core, job);
}

static bool restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const LostRun *record = pb_unpack(pool, &lost_run__descriptor, value, err);
    if (!record)
        return false;
    add(core, record);
    for (size_t i = 0; i < record->n_doubtful; i++)
        allocation_reserve(core, record->doubtful[i]);
    return true;
}

static void free_run(void *item)
{
    arena_free(((struct lost_run *)item)->pool);
}

void lost_runs_carry_over(struct core *core, const people *before)
{
    for (GTreeNode *at = g_tree_node_first(core->lost_runs->all); at; at = g_tree_node_next(at)) {
        const struct lost_run *lost = g_tree_node_value(at);
        LostRun *record = lost->record;
        for (size_t i = 0; i < record->n_doubtful; i++)
            record->doubtful[i]->user = identity_carry_over(core, before, record->doubtful[i]->user, lost->pool);
        for (size_t i = 0; i < record->n_jobs; i++)
            record->jobs[i]->user = identity_carry_over(core, before, record->jobs[i]->user, lost->pool);
        store(core, record);
    }
}

static void lost_runs_init(struct core *core)
{
    core->lost_runs = g_new0(struct lost_runs, 1);
    core->lost_runs->all = g_tree_new_full(compare_runs, NULL, NULL, free_run);
    core->lost_runs->by_node = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void lost_runs_free(struct core *core)
{
    g_hash_table_unref(core->lost_runs->by_node);
    g_tree_unref(core->lost_runs->all);
    g_free(core->lost_runs);
}

static const struct record_row records[] = {
    {RECORD_LOST_RUN, restore},
    {0},
};

const struct part lost_run_part = {
    .init = lost_runs_init,
    .records = records,
    .free = lost_runs_free,
    .tick = expire,
    .job_event = note_event,
};
