#include "cluster/policy/tally.h"

#include "cluster/policy/charge.h"
#include "cluster/policy/state.h"

static bool is_current(const struct core *core, const struct tally *tally)
{
    return tally && tally->edition == (uint32_t)core->policy->policy_index->edition;
}

const struct binding *tally_binding(const struct core *core, const struct job *job, size_t component,
                                    const char *partition)
{
    const JobSpec *spec = job->components[component].spec->message;
    const struct binding *last = is_current(core, job->tally) ? job->tally->parts[component].binding : NULL;
    if (last &&
        policy_names_equal(&last->names, &(struct policy_names){spec->account, job->status.user, partition, spec->qos}))
        return last;
    return binding_of(core, job->status.user, spec, partition);
}

static void count_accruing(struct tally *tally, bool accruing)
{
    tally->accruing = accruing;
    EACH_ITEM (struct meter, meter, tally->parts[0].binding->meters)
        meter->accruing += accruing ? 1 : -1;
}

static struct meter *accrual_obstacle(const struct tally *tally)
{
    const struct check *breach = binding_first_breach(tally->parts[0].binding, STAGE_ACCRUE, NULL);
    return breach ? breach->meter : NULL;
}

static bool is_held_back(const struct tally *tally)
{
    return tally->delay && tally->delay->held_back_by;
}

static void leave_line(struct tally *tally)
{
    g_queue_unlink(&tally->delay->held_back_by->awaiting_accrual, &tally->delay->place_in_line);
    tally->delay->held_back_by = NULL;
}

static void seek_accrual(struct tally *tally)
{
    struct meter *obstacle = accrual_obstacle(tally);
    if (!obstacle) {
        count_accruing(tally, true);
        return;
    }
    if (!tally->delay)
        tally->delay = g_new0(struct delay, 1);
    tally->delay->held_back_by = obstacle;
    tally->delay->place_in_line = (GList){tally};
    g_queue_push_tail_link(&obstacle->awaiting_accrual, &tally->delay->place_in_line);
}

/* A job that this meter no longer holds back may join the line of another. */
static void advance_line(const struct core *core, struct meter *meter)
{
    struct tally *next;
    while ((next = g_queue_peek_head(&meter->awaiting_accrual)) && accrual_obstacle(next) != meter) {
        leave_line(next);
        next->delay->until = core->now;
        seek_accrual(next);
    }
}

static void stop_accruing(const struct core *core, struct tally *tally)
{
    if (is_held_back(tally))
        leave_line(tally);
    if (!tally->accruing)
        return;
    count_accruing(tally, false);
    EACH_ITEM (struct meter, meter, tally->parts[0].binding->meters)
        advance_line(core, meter);
}

static bool wants_to_accrue(const struct job *job)
{
    return job_is_pending(job) && job->status.hold == JOB_STATUS__HOLD__NOT_HELD && job->status.eligible_time != 0;
}

int64_t tally_accrual_start(const struct core *core, const struct job *job)
{
    if (core->conf->priority.flags & PRIORITY_ACCRUE_ALWAYS)
        return job->status.submit_time;
    if (!job->tally || !job->tally->accruing)
        return 0;
    return MAX(job->status.eligible_time, job->tally->delay ? job->tally->delay->until : 0);
}

static void count_part(const struct tally_part *part, uint32_t submitted, int sign)
{
    binding_count_job(part->binding, sign);
    EACH_ITEM (struct meter, meter, part->binding->meters) {
        meter->submitted += sign * (int64_t)submitted;
        if (part->footprint)
            meter_count(meter, part->footprint, sign);
    }
}

static void take_back(const struct core *core, const struct job *job)
{
    struct tally *tally = job->tally;
    for (size_t i = 0; i < job->component_count; i++) {
        if (is_current(core, tally))
            count_part(&tally->parts[i], tally->submitted, -1);
        g_clear_pointer(&tally->parts[i].footprint, footprint_free);
    }
}

/* The meters that the tally was counted in have gone with the last index. */
static void move_to_new_index(const struct core *core, const struct job *job)
{
    struct tally *tally = job->tally;
    if (is_held_back(tally))
        *tally->delay = (struct delay){.until = core->now};
    tally->accruing = false;
    tally->edition = core->policy->policy_index->edition;
    for (size_t i = 0; i < job->component_count; i++)
        tally->parts[i].binding = NULL;
}

/* A job that is only completing no longer counts, so that the next may be submitted as soon as it is cancelled. */
static bool holds_resources(const struct job *job)
{
    return job->status.state == JOB_STATE__RUNNING || job->status.state == JOB_STATE__SUSPENDED;
}

static void track_part(struct core *core, const struct job *job, size_t index)
{
    struct tally *tally = job->tally;
    struct tally_part *part = &tally->parts[index];
    const Placement *held = holds_resources(job) ? job->components[index].placement : NULL;
    const Placement *placement = held && held->n_shares > 0 ? held : NULL;
    const char *partition = placement ? placement->partition : job->components[index].spec->message->partition;
    const struct binding *binding = tally_binding(core, job, index, partition);

    if (index == 0 && (binding != part->binding || !wants_to_accrue(job)))
        stop_accruing(core, tally);
    part->binding = binding;
    if (placement && binding->meters->len > 0)
        part->footprint = footprint_new(core, job, index, placement);
    count_part(part, tally->submitted, 1);
    charge_follow(core, job, index, &part->charge);
}

void policy_track(struct core *core, struct job *job)
{
    if (!job_is_pending(job) && !holds_resources(job)) {
        policy_forget(core, job);
        return;
    }
    if (!job->tally)
        job->tally = g_malloc0(sizeof(struct tally) + job->component_count * sizeof(struct tally_part));
    struct tally *tally = job->tally;

    take_back(core, job);
    if (!is_current(core, tally))
        move_to_new_index(core, job);
    tally->submitted = job_multiplicity(job);
    for (size_t i = 0; i < job->component_count; i++)
        track_part(core, job, i);
    if (wants_to_accrue(job) && !tally->accruing && !is_held_back(tally))
        seek_accrual(tally);
}

void policy_forget(struct core *core, struct job *job)
{
    if (!job->tally)
        return;
    take_back(core, job);
    if (is_current(core, job->tally))
        stop_accruing(core, job->tally);
    for (size_t i = 0; i < job->component_count; i++)
        charge_stop(core, &job->tally->parts[i].charge);
    g_free(job->tally->delay);
    g_clear_pointer(&job->tally, g_free);
}
