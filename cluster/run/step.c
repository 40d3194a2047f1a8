#include "cluster/run/step.h"
#include "cluster/base/outbox.h"

#include <signal.h>

#include "cluster/job/lifecycle.h"
#include "cluster/job/view.h"
#include "cluster/node/resources.h"
#include "cluster/run/fault.h"
#include "cluster/run/lost_run.h"
#include "cluster/run/outcome.h"
#include "cluster/run/resize.h"
#include "cluster/run/result.h"
#include "cluster/run/run.h"
#include "common/job/outline.h"
#include "common/text/hostlist.h"

/* A node's own limit falls just after the controller's, and a script's before that of the steps that it waits for. */
enum {
    SCRIPT_MARGIN_MS = 250,
    STEP_MARGIN_MS = 750,
};

StepKey node_step_key(const struct node_step *node_step)
{
    const StepView *view = node_step->step->record->views[node_step->view];
    StepKey key = STEP_KEY__INIT;
    key.serial = view->serial;
    key.run = view->run;
    key.step = view->id;
    key.component = view->component;
    key.node = node_step->share->node;
    return key;
}

bool node_step_is_done(const struct node_step *node_step)
{
    return node_step->step->record->done[node_step - node_step->step->node_steps];
}

/* A node that cannot be told now is told when it next says hello. */
static bool can_be_told(const struct node_step *node_step)
{
    return !node_step_is_done(node_step) && node_step->node && node_step->node->noded;
}

static outliner *describe_launch(const struct core *core, const struct step *step, arena *pool)
{
    Launch *launch = PB_NEW(pool, launch);
    launch->epoch = core->record.epoch;
    for (size_t i = 0; i < step->job->component_count; i++)
        PB_ADD(pool, launch, components, job_view(core, step->job, i, VIEW_ALL | VIEW_LOGIN, pool));
    launch->n_steps = step->record->n_views;
    launch->steps = step->record->views;
    PB_SET(launch, after_extern, step_find(step->job, SPECIAL_STEP__EXTERN) != NULL);
    launch->terms = step->record->terms;
    launch->has_stream = step->record->has_stream;
    launch->stream = step->record->stream;
    return outliner_new(launch, pool);
}

static void send_launch(struct core *core, struct node_step *node_step, const outliner *source)
{
    Launch launch = outliner_launch(source, node_step->share->node);
    StepKey key = node_step_key(node_step);
    launch.key = &key;
    launch.spool = node_step->node->record.spool;
    struct effect *effect = batch_send(core->batch, node_step->node->noded->address, VERB__STEP_LAUNCH, &launch);
    effect->blob_count = payload_hashes(&node_step->step->payload, core->batch->pool, &effect->blobs);
    effect->is_kept = node_step->node->noded->keeps_payloads;
    node_step->sent_ms = core->now_ms;
}

static void launch_node_step(struct core *core, struct node_step *node_step)
{
    g_autoptr(outliner) source = describe_launch(core, node_step->step, core->batch->pool);
    send_launch(core, node_step, source);
}

static void send_kill(struct core *core, struct node_step *node_step, Kill kill)
{
    if (!can_be_told(node_step))
        return;
    StepKey key = node_step_key(node_step);
    kill.epoch = core->record.epoch;
    kill.n_keys = 1;
    kill.keys = &(StepKey *){&key};
    batch_send(core->batch, node_step->node->noded->address, VERB__STEP_KILL, &kill);
    node_step->sent_ms = core->now_ms;
}

static Kill order_to_end(JobState as)
{
    Kill kill = KILL__INIT;
    PB_SET(&kill, end_as, as);
    return kill;
}

static Kill order_to_signal(uint32_t signal, Kill__Target target)
{
    Kill kill = KILL__INIT;
    PB_SET(&kill, signal, signal);
    PB_SET(&kill, target, target);
    return kill;
}

void step_end(struct core *core, struct step *step, JobState as)
{
    if (step->record->has_end_as)
        return;
    PB_SET(step->record, end_as, as);
    for (size_t i = 0; i < step->node_count; i++)
        send_kill(core, &step->node_steps[i], order_to_end(as));
    job_touched(core, step->job);
}

uint32_t step_started_at(const struct job *job, const StepRecord *record)
{
    return MAX(0, record->start_ms / 1000 - job_start_time(job) - record->suspended_before);
}

static StepTerms terms_for(const struct job *job, const StepRecord *record)
{
    const RunStatus *run = &job->run->status;
    const bool is_script = record->views[0]->id == SPECIAL_STEP__BATCH;
    const int64_t margin_ms = is_script ? SCRIPT_MARGIN_MS : STEP_MARGIN_MS;
    const int64_t started_at = step_started_at(job, record);
    const int64_t used = job_is_batch(job) && !is_script ? MAX(0, started_at - run->launch_delay) : started_at;
    const int64_t left_ms = (run->cutoff - used) * 1000 - record->start_ms % 1000;
    StepTerms terms = STEP_TERMS__INIT;
    if (run->has_cutoff)
        PB_SET(&terms, allowed_ms, MAX(0, left_ms) + margin_ms);
    PB_SET(&terms, suspended, job->status.state == JOB_STATE__SUSPENDED);
    return terms;
}

static void send_terms(struct core *core, struct node_step *node_step)
{
    StepTerms *terms = node_step->step->record->terms;
    Kill kill = KILL__INIT;
    if (step_id(node_step->step) != SPECIAL_STEP__EXTERN)
        kill = order_to_signal(terms->suspended ? SIGSTOP : SIGCONT, KILL__TARGET__EVERYTHING);
    kill.terms = terms;
    send_kill(core, node_step, kill);
}

/* Versions begin with the epoch, so that they go on rising after a store has been restored. */
void step_review_terms(struct core *core, struct step *step)
{
    StepRecord *record = step->record;
    StepTerms terms = terms_for(step->job, record);
    if (record->terms && record->terms->allowed_ms == terms.allowed_ms && record->terms->suspended == terms.suspended)
        return;
    if (!record->terms)
        record->terms = PB_NEW(step->pool, step_terms);
    terms.version = MAX(record->terms->version + 1, core->record.epoch << 32);
    *record->terms = terms;
    for (size_t i = 0; i < step->node_count; i++)
        send_terms(core, &step->node_steps[i]);
    job_touched(core, step->job);
}

static uint32_t component_of(const struct node_step *node_step)
{
    return node_step->step->record->views[node_step->view]->component;
}

void step_signal(struct core *core, const struct step *step, size_t component, uint32_t signal, Kill__Target target)
{
    for (size_t i = 0; i < step->node_count; i++)
        if (component == EVERY_COMPONENT || component == component_of(&step->node_steps[i]))
            send_kill(core, &step->node_steps[i], order_to_signal(signal, target));
}

bool node_step_is_dismissed(const struct node_step *node_step)
{
    const StepRecord *record = node_step->step->record;
    return record->n_dismissed > 0 && record->dismissed[node_step - node_step->step->node_steps];
}

static Kill order_to_leave(const struct node_step *node_step)
{
    const JobView *final_view = node_step->step->job->components[component_of(node_step)].placement->final_view;
    return order_to_end(final_view ? final_view->state : JOB_STATE__NODE_FAIL);
}

void node_step_dismiss(struct core *core, struct node_step *node_step)
{
    struct step *step = node_step->step;
    if (step->record->n_dismissed == 0)
        step->record->dismissed = ARENA_NEW(step->pool, protobuf_c_boolean, step->node_count);
    step->record->n_dismissed = step->node_count;
    step->record->dismissed[node_step - step->node_steps] = true;
    send_kill(core, node_step, order_to_leave(node_step));
    job_touched(core, step->job);
}

/* A job does not lose the time for which its first launch was lost. */
static void note_launch_delay(struct core *core, const struct step *step)
{
    struct job *job = step->job;
    if (step_id(step) != (job_is_batch(job) ? SPECIAL_STEP__BATCH : 0))
        return;
    PB_SET(&job->run->status, launch_delay, step_elapsed(step, core->now));
    job_touched(core, job);
    job_reconsider(core, job);
}

void step_repeat(struct core *core, struct node_step *node_step, bool held)
{
    const struct step *step = node_step->step;
    const StepTerms *terms = step->record->terms;
    if (step->record->has_end_as || node_step_is_dismissed(node_step)) {
        send_kill(core, node_step,
                  step->record->has_end_as ? order_to_end(step->record->end_as) : order_to_leave(node_step));
        return;
    }
    if (!held) {
        note_launch_delay(core, step);
        launch_node_step(core, node_step);
    }
    if (terms && terms->version > (held ? node_step->terms_version : 0))
        send_terms(core, node_step);
}

static struct step *adopt(struct core *core, struct job *job, const StepRecord *record, struct payload payload)
{
    arena *pool =
        arena_new_fitted(sizeof(struct step) + pb_copy_size(record) + record->n_done * sizeof(struct node_step));
    struct step *step = ARENA_NEW(pool, struct step, 1);
    *step = (struct step){.job = job, .record = pb_copy(pool, record), .pool = pool, .payload = payload};
    step->node_steps = ARENA_NEW(pool, struct node_step, record->n_done);
    for (size_t i = 0; i < record->n_views; i++) {
        const StepView *view = step->record->views[i];
        for (size_t j = 0; j < view->n_shares; j++) {
            struct node_step *node_step = &step->node_steps[step->node_count++];
            *node_step =
                (struct node_step){step, machine_node(core->machine, view->shares[j]->node), view->shares[j], i};
            step->nodes_left += !node_step_is_done(node_step);
            if (node_step->node && !node_step_is_done(node_step))
                g_ptr_array_add(node_step->node->node_steps, node_step);
        }
    }
    g_ptr_array_add(job->run->steps, step);
    return step;
}

struct step *step_restore(struct core *core, struct job *job, const StepRecord *record)
{
    return adopt(core, job, record, payload_restore(core, record->payload, record->n_payload));
}

static void add_up(StepView *view, const struct conf *conf, arena *pool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < view->n_shares; i++)
        g_ptr_array_add(names, (void *)view->shares[i]->node);
    view->nodes = arena_adopt(pool, hostlist_fold(names));
    struct tres_list resources = resources_of_shares(conf, view->shares, view->n_shares, pool);
    TRES_STORE(view, allocated, resources);
    PB_SET(view, cpu_count, tres_count(resources, "cpu"));
}

static StepView *complete_view(const struct core *core, const struct job *job, uint32_t id, const StepView *given)
{
    arena *pool = core->batch->pool;
    StepView *view = arena_copy(pool, given, sizeof *given);
    const struct component *component = &job->components[view->component];
    view->job = component->id;
    view->id = id;
    PB_SET(view, serial, job->status.serial);
    PB_SET(view, run, job->status.run);
    if (job->component_count > 1)
        PB_SET(view, het_id, job_id(job));
    view->array = job_array_view(job, pool);
    PB_SET(view, uid, job->status.uid);
    view->user = job_owner(job);
    view->partition = component->placement->partition;
    PB_SET(view, state, JOB_STATE__RUNNING);
    PB_SET(view, start_time, core->now);
    add_up(view, core->conf, pool);
    return view;
}

static void account(struct core *core, const StepRecord *record)
{
    for (size_t i = 0; i < record->n_views; i++) {
        StepView view = *record->views[i];
        view.n_shares = 0;
        Change change = CHANGE__INIT;
        change.step = &view;
        outbox_add(core, &change);
    }
}

void step_conclude_component(struct core *core, struct step *step, size_t component)
{
    for (size_t i = 0; i < step->record->n_views; i++)
        if (step->record->views[i]->component == component)
            result_conclude_view(step, step->record->views[i], core->now);
    account(core, step->record);
}

struct step *step_start(struct core *core, struct job *job, uint32_t id, StepView *const *views, size_t view_count,
                        struct payload payload, ProtobufCBinaryData stream)
{
    arena *pool = core->batch->pool;
    StepRecord record = STEP_RECORD__INIT;
    for (size_t i = 0; i < view_count; i++) {
        if (views[i]->n_shares == 0)
            continue;
        PB_ADD(pool, &record, views, complete_view(core, job, id, views[i]));
        record.n_done += views[i]->n_shares;
    }
    record.done = ARENA_NEW(pool, protobuf_c_boolean, record.n_done);
    record.n_payload = payload_hashes(&payload, pool, &record.payload);
    if (stream.len)
        PB_SET(&record, stream, stream);
    record.start_ms = core->now_ms;
    PB_SET(&record, suspended_before, job_suspended(job, core->now));
    StepTerms terms = terms_for(job, &record);
    record.terms = &terms;

    struct step *step = adopt(core, job, &record, payload);
    g_autoptr(outliner) source = describe_launch(core, step, pool);
    for (size_t i = 0; i < step->node_count; i++)
        if (can_be_told(&step->node_steps[i]))
            send_launch(core, &step->node_steps[i], source);
    account(core, step->record);
    job_touched(core, job);
    return step;
}

/* A copy of a list of flags with a clear one put in. An empty list stays empty. */
static protobuf_c_boolean *insert_flag(const protobuf_c_boolean *flags, size_t *count, size_t place, arena *pool)
{
    protobuf_c_boolean *longer = ARENA_NEW(pool, protobuf_c_boolean, *count + 1);
    for (size_t i = 0; i < *count; i++)
        longer[i + (i >= place)] = flags[i];
    *count += *count > 0;
    return longer;
}

/* Gives the index of the new node step. */
static size_t add_share(StepRecord *record, size_t component, NodeShare share, const struct conf *conf, arena *pool)
{
    StepView **view = record->views;
    size_t place = (*view)->n_shares;
    while ((*view)->component != component)
        place += (*++view)->n_shares;
    PB_SET(&share, tasks, 1);
    PB_ADD(pool, &share, ranks, (*view)->task_count++);
    PB_APPEND(pool, *view, shares, arena_copy(pool, &share, sizeof share));
    add_up(*view, conf, pool);
    record->done = insert_flag(record->done, &record->n_done, place, pool);
    record->dismissed = insert_flag(record->dismissed, &record->n_dismissed, place, pool);
    return place;
}

void step_extend(struct core *core, struct step *step, size_t component, const NodeShare *share)
{
    arena *pool = core->batch->pool;
    StepRecord *record = pb_copy(pool, step->record);
    size_t place = add_share(record, component, *share, core->conf, pool);
    for (struct node_step *node_step = step->node_steps; node_step < step->node_steps + step->node_count; node_step++)
        if (node_step->node)
            g_ptr_array_remove(node_step->node->node_steps, node_step);
    g_ptr_array_remove(step->job->run->steps, step);
    struct step *grown = adopt(core, step->job, record, payload_share(&step->payload));
    step_free(core, step);
    launch_node_step(core, &grown->node_steps[place]);
    account(core, grown->record);
    job_touched(core, grown->job);
}

struct step *step_find(const struct job *job, uint32_t id)
{
    if (job->run)
        EACH_ITEM (struct step, step, job->run->steps)
            if (step_id(step) == id)
                return step;
    return NULL;
}

uint32_t step_elapsed(const struct step *step, int64_t time)
{
    int64_t suspended = (int64_t)job_suspended(step->job, time) - step->record->suspended_before;
    return MAX(0, time - step->record->start_ms / 1000 - MAX(0, suspended));
}

void step_take_result(struct core *core, struct node_step *node_step, const StepResult *result)
{
    struct step *step = node_step->step;
    struct job *job = step->job;
    step->record->done[node_step - step->node_steps] = true;
    if (node_step->node)
        g_ptr_array_remove_fast(node_step->node->node_steps, node_step);
    result_merge(step, node_step->view, result, core->now_ms);
    outcome_note_result(core, step, result);
    job_touched(core, job);
    fault_note(core, node_step, result);
    if (result->out_of_time && !job_is_ending(job) && !node_step_is_dismissed(node_step))
        run_end(core, job, JOB_STATE__TIMEOUT);
    if (node_step_is_dismissed(node_step))
        resize_proceed(core, job);
    if (--step->nodes_left)
        return;

    result_conclude(step);
    lost_run_keep_step(step);
    account(core, step->record);
    g_ptr_array_remove(job->run->steps, step);
    run_step_ended(core, job, step);
    step_free(core, step);
}

void step_free(struct core *core, struct step *step)
{
    payload_release(core, &step->payload);
    arena_free(step->pool);
}
