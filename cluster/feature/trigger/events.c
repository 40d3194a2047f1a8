/* Notices the events that triggers wait for. */
#include "cluster/feature/trigger/table.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/table.h"

enum {
    SILENCE_SECONDS = 10 /* after which another daemon has failed */
};

static bool has_none(const struct core *core)
{
    return g_tree_nnodes(core->triggers->by_key) == 0;
}

static void set_due(struct core *core, struct trigger *trigger, int64_t when)
{
    if (!trigger->record->has_due)
        PB_SET(trigger->record, due, when);
    trigger_mark_changed(core, trigger);
}

static void occur(struct core *core, struct trigger *trigger)
{
    set_due(core, trigger, core->now + trigger->record->offset);
}

static bool add_affected(const struct core *core, struct trigger *trigger, size_t node)
{
    if (trigger->nodes && !bitmap_test(trigger->nodes, node))
        return false;
    if (!trigger->affected)
        trigger->affected = bitmap_new(core->machine->node_count);
    bitmap_set(trigger->affected, node);
    return true;
}

static uint8_t state_of(const struct node *node)
{
    unsigned state = node->record.down ? EVENT(DOWN) : EVENT(UP);
    if (node_is_drained(node))
        state |= node->jobs->len > 0 ? EVENT(FAIL) : EVENT(DRAINED);
    return state;
}

void triggers_follow_nodes(struct core *core)
{
    if (core->triggers->node_states)
        return;
    core->triggers->node_states = g_new(uint8_t, core->machine->node_count);
    for (size_t i = 0; i < core->machine->node_count; i++)
        core->triggers->node_states[i] = state_of(&core->machine->nodes[i]);
}

static void tell_job(struct core *core, uint32_t id, unsigned events)
{
    EACH_TRIGGER_OF (trigger, core, id)
        if (trigger->events & events)
            occur(core, trigger);
}

void triggers_note_node(struct core *core, const struct node *node)
{
    uint8_t *states = core->triggers->node_states;
    if (!states)
        return;
    unsigned news = state_of(node) & ~states[node->index];
    states[node->index] = state_of(node);
    if (!news)
        return;
    EACH_TRIGGER_OF (trigger, core, 0)
        if (trigger->events & news && add_affected(core, trigger, node->index))
            occur(core, trigger);
    EACH_ITEM (const struct job, job, node->jobs) {
        tell_job(core, job_id(job), news);
        if (job->array)
            tell_job(core, job->array->id, news);
    }
}

static void triggers_note_release(struct core *core, const struct job *job)
{
    for (size_t i = 0; core->triggers->node_states && i < job->component_count; i++) {
        const Placement *placement = job->components[i].placement;
        for (size_t j = 0; j < placement->n_shares; j++)
            if (machine_node(core->machine, placement->shares[j]->node))
                triggers_note_node(core, machine_node(core->machine, placement->shares[j]->node));
    }
}

static void tell_time(struct core *core, struct trigger *trigger, const struct job *job, int64_t when)
{
    if (trigger->record->has_spent_run && trigger->record->spent_run == job->status.run)
        return;
    PB_SET(trigger->record, spent_run, job->status.run);
    set_due(core, trigger, when);
}

static void tell_end(struct core *core, uint32_t id, const struct job *job)
{
    EACH_TRIGGER_OF (trigger, core, id) {
        if (trigger->is_spent)
            continue;
        trigger->is_spent = true;
        trigger_mark_changed(core, trigger);
        if (trigger->events & EVENT(TIME) && job && job->status.state == JOB_STATE__TIMEOUT)
            tell_time(core, trigger, job, core->now + trigger->record->offset);
        if (trigger->events & EVENT(FINI))
            occur(core, trigger);
    }
}

/* An array's id stands for all of it, though its last task has that id too. */
static void triggers_note_job(struct core *core, const struct job *job)
{
    if (has_none(core) || !job_is_over(job))
        return;
    if (job->array && job->array->unfinished == 0)
        tell_end(core, job->array->id, job);
    if (!job->array || job->array->id != job_id(job))
        tell_end(core, job_id(job), job);
}

static void triggers_announce(struct core *core, Trigger__Event event)
{
    EACH_TRIGGER_OF (trigger, core, 0) {
        if (trigger->events & 1U << event) {
            PB_SET(trigger->record, cause, event);
            occur(core, trigger);
        }
    }
}

static void watch_time(struct core *core, struct trigger *trigger, const struct job *job)
{
    if (job_true_state(job) != JOB_STATE__RUNNING)
        return;
    const JobView *remote = job_remote_view(job, 0);
    int64_t limit = remote ? PB_GET(remote, end_time, INT64_MAX) : job_limit_time(job, core->now);
    if (limit <= core->now - MIN(trigger->record->offset, 0))
        tell_time(core, trigger, job, limit + trigger->record->offset);
}

static void watch_job(struct core *core, struct trigger *trigger)
{
    const struct array *array = array_find(core, trigger->record->job);
    const struct job *job = jobs_find(core, trigger->record->job);
    if (array ? array->unfinished == 0 : !job || job_is_over(job))
        tell_end(core, trigger->record->job, job);
    else if (job && trigger->events & EVENT(TIME))
        watch_time(core, trigger, job);
}

/* Once for each spell: a node is news if it has come to the offset since the last look. */
static void watch_idle_nodes(struct core *core, struct trigger *trigger)
{
    EACH_BIT (index, core->machine->usable) {
        const struct node *node = &core->machine->nodes[index];
        int64_t since = node->last_busy_time ? node->last_busy_time : core->started_at;
        int64_t when = since + trigger->record->offset;
        if (node->jobs->len == 0 && when >= trigger->idle_seen_at && when < core->now &&
            add_affected(core, trigger, index))
            set_due(core, trigger, core->now);
    }
    trigger->idle_seen_at = core->now;
}

static void triggers_note_dbd(struct core *core)
{
    core->triggers->dbd_heard_at = core->now;
    if (core->triggers->dbd_is_down)
        triggers_announce(core, TRIGGER__EVENT__PRIMARY_SLURMDBD_RESUMED_OPERATION);
    core->triggers->dbd_is_down = false;
}

/* Silence from before the controller was listening proves nothing. */
static bool has_been_silent(const struct core *core, int64_t heard_at)
{
    return MAX(heard_at, core->machine->listening_since) + SILENCE_SECONDS < core->now;
}

static void watch_daemons(struct core *core)
{
    struct triggers *triggers = core->triggers;
    if (!triggers->dbd_is_down && has_been_silent(core, triggers->dbd_heard_at)) {
        triggers->dbd_is_down = true;
        triggers_announce(core, TRIGGER__EVENT__PRIMARY_SLURMDBD_FAILURE);
    }
    if (core->backup.own != CONTROLLER_PRIMARY || !core->conf->controllers[CONTROLLER_BACKUP])
        return;
    int64_t heard_at = core->backup.other_heard_ms / 1000;
    if (triggers->backup_is_down ? heard_at + SILENCE_SECONDS < core->now : !has_been_silent(core, heard_at))
        return;
    triggers->backup_is_down = !triggers->backup_is_down;
    triggers_announce(core, triggers->backup_is_down ? TRIGGER__EVENT__BACKUP_CTLD_FAILURE
                                                     : TRIGGER__EVENT__BACKUP_CTLD_RESUMED_OPERATION);
}

void triggers_tick(struct core *core)
{
    watch_daemons(core);
    /* A job that shrinks leaves nodes without a word. */
    for (size_t i = 0; core->triggers->node_states && i < core->machine->node_count; i++)
        if (core->triggers->node_states[i] & EVENT(FAIL))
            triggers_note_node(core, &core->machine->nodes[i]);
    EACH_TRIGGER (trigger, core) {
        if (trigger->record->job)
            watch_job(core, trigger);
        if (trigger->events & EVENT(IDLE))
            watch_idle_nodes(core, trigger);
    }
    core->triggers->has_ticked = true;
}

static void announce_controller(struct core *core)
{
    bool has_changed = core->record.controller != core->backup.own;
    PB_SET(&core->record, controller, core->backup.own);
    if (core->backup.own == CONTROLLER_PRIMARY)
        triggers_announce(core, TRIGGER__EVENT__PRIMARY_SLURMCTLD_RESUMED_OPERATION);
    if (has_changed && core->backup.own == CONTROLLER_PRIMARY) {
        triggers_announce(core, TRIGGER__EVENT__PRIMARY_SLURMCTLD_RESUMED_CONTROL);
    } else if (has_changed) {
        triggers_announce(core, TRIGGER__EVENT__PRIMARY_SLURMCTLD_FAILURE);
        triggers_announce(core, TRIGGER__EVENT__BACKUP_CTLD_ASSUMED_CONTROL);
    }
}

static void take_over(struct core *core, const struct triggers *old)
{
    core->triggers->dbd_is_down = old->dbd_is_down;
    core->triggers->backup_is_down = old->backup_is_down;
    EACH_TRIGGER (trigger, core) {
        const struct trigger *before = g_tree_lookup(old->by_key, &trigger->key);
        trigger->idle_seen_at = before ? before->idle_seen_at + core->clock_step_ms / 1000 : 0;
    }
}

void triggers_start(struct core *core)
{
    if (!has_none(core))
        triggers_follow_nodes(core);
    if (core->predecessor)
        take_over(core, core->predecessor->triggers);
    else
        announce_controller(core);
}

void triggers_note_job_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_CHANGED)
        triggers_note_job(core, job);
    else if (event == JOB_RUN_ENDED && job->run)
        triggers_note_release(core, job);
}

void triggers_note_cluster_event(struct core *core, enum cluster_event event)
{
    if (event == CLUSTER_DBD_HEARD)
        triggers_note_dbd(core);
    else if (event == CLUSTER_RECONFIGURED)
        triggers_announce(core, TRIGGER__EVENT__RECONFIG);
    else if (event == CLUSTER_BURST_BUFFER_FAILED)
        triggers_announce(core, TRIGGER__EVENT__BURST_BUFFER);
}
