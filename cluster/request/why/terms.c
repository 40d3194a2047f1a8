/* The causes that lie in what a job has asked for, and in its partition's settings. */
#include "cluster/request/why/inquiry.h"

#include <inttypes.h>
#include <string.h>

#include "cluster/depend/dependency.h"
#include "cluster/job/array.h"
#include "cluster/job/place.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/access.h"
#include "cluster/select/shape.h"

static const char *update_command(const struct inquiry *inquiry, const char *change)
{
    return arena_printf(inquiry->pool, "scontrol update JobId=%s %s", inquiry_label(inquiry), change);
}

void explain_hold(const struct inquiry *inquiry)
{
    JobStatus__Hold hold = inquiry->job->status.hold;
    bool by_admin = job_is_held_by_overseer(inquiry->job);
    if (hold)
        inquiry_add(inquiry, inquiry->job->reason, PASSING, "it is held%s", by_admin ? " by an administrator" : "")
            ->remedy = arena_printf(inquiry->pool, "%sscontrol release %s", by_admin ? "ask an operator for " : "",
                                    inquiry_label(inquiry));
}

void explain_suspension(const struct inquiry *inquiry)
{
    const char *since = inquiry_time(inquiry, inquiry->job->run->status.suspend_time);
    if (inquiry->job->run->status.paused)
        inquiry_add(inquiry, "Preempted", PASSING, "the scheduler suspended it at %s, to let other jobs use its CPUs",
                    since)
            ->remedy = "wait: it resumes by itself when its turn comes";
    else
        inquiry_add(inquiry, "Suspended", LASTING, "an operator suspended it at %s", since)->remedy =
            arena_printf(inquiry->pool, "ask an operator for scontrol resume %s", inquiry_label(inquiry));
}

void explain_dependency(const struct inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    if (!job->dependency)
        return;
    const char *terms = dependency_describe(job->dependency, inquiry->pool);
    bool has_hope = strchr(terms, '?') ? strstr(terms, "(unfulfilled)") != NULL : !strstr(terms, "(failed)");
    Cause *cause = has_hope ? inquiry_add(inquiry, "Dependency", PASSING, "it waits for other jobs: %s", terms)
                            : inquiry_add(inquiry, "DependencyNeverSatisfied", LASTING,
                                          "its dependency can never be met: %s", terms);
    cause->remedy = arena_printf(inquiry->pool, "%s, or drop it with %s", has_hope ? "wait" : "cancel the job",
                                 update_command(inquiry, "Dependency="));
}

void explain_begin_time(const struct inquiry *inquiry)
{
    int64_t begin_time = job_spec(inquiry->job)->begin_time;
    if (begin_time > inquiry->core->now)
        inquiry_add(inquiry, "BeginTime", PASSING, "it is not to begin before %s", inquiry_time(inquiry, begin_time))
            ->remedy = update_command(inquiry, "StartTime=now");
}

void explain_throttle(const struct inquiry *inquiry)
{
    const struct array *array = inquiry->job->array;
    if (!array || !array_is_throttled(array))
        return;
    Cause *cause = inquiry_add(inquiry, "JobArrayTaskLimit", PASSING, "its array may run %s at once, and is running %u",
                               inquiry_count(inquiry, array->throttle, "task"), array->active);
    cause->remedy = arena_printf(inquiry->pool, "scontrol update JobId=%u ArrayTaskThrottle=N", array->id);
    cause->limit = "ArrayTaskThrottle";
    PB_SET(cause, value, array->throttle);
    PB_SET(cause, used, array->active);
}

struct bound {
    const char *key;
    const char *reason;
    const char *waiver; /* a QOS's flag */
    uint32_t value;
    uint32_t asked;
    bool is_breached;
};

static void explain_bound(const struct inquiry *inquiry, const JobSpec *spec, const char *partition, struct bound bound)
{
    if (!bound.is_breached || policy_qos_has_flag(inquiry->core, spec, bound.waiver))
        return;
    bool is_time = g_str_equal(bound.key, "MaxTime");
    const char *value =
        is_time ? inquiry_minutes(inquiry, bound.value) : arena_printf(inquiry->pool, "%u", bound.value);
    const char *set_on = arena_printf(inquiry->pool, "partition \"%s\"", partition);
    if (inquiry_hides(inquiry, PRIVATE_PARTITIONS)) {
        inquiry_add(inquiry, bound.reason, LASTING, "the job is outside the %s of %s", bound.key, set_on)->remedy =
            "change the job with scontrol update, or choose another partition";
        return;
    }
    Cause *cause =
        inquiry_add(inquiry, bound.reason, LASTING, "%s of %s is %s, and the job asks for %s", bound.key, set_on, value,
                    is_time ? inquiry_minutes(inquiry, bound.asked) : inquiry_count(inquiry, bound.asked, "node"));
    const char *change = arena_printf(inquiry->pool, "%s=%s", is_time ? "TimeLimit" : "NumNodes", value);
    cause->remedy = arena_printf(inquiry->pool, "%s, or choose another partition", update_command(inquiry, change));
    cause->limit = bound.key;
    cause->set_on = set_on;
    PB_SET(cause, value, bound.value);
    PB_SET(cause, asked, bound.asked);
}

static void explain_component(const struct inquiry *inquiry, const struct spec *spec, const struct partition_conf *conf)
{
    bool is_down = conf->state == PARTITION_CONF_DOWN;
    if (is_down || conf->state == PARTITION_CONF_INACTIVE)
        inquiry_add(inquiry, is_down ? "PartitionDown" : "PartitionInactive", LASTING,
                    "partition \"%s\" is %s, and starts no jobs", conf->name, is_down ? "down" : "inactive")
            ->remedy = arena_printf(inquiry->pool, "wait for an administrator to open it, or %s",
                                    update_command(inquiry, "Partition=NAME"));

    uint32_t minutes = PB_GET(spec->message, time_min, spec->message->time_limit);
    uint32_t nodes = spec->shape->least->n_shares;
    const struct bound bounds[] = {
        {"MaxTime", "PartitionTimeLimit", "PartitionTimeLimit", conf->max_time, minutes, minutes > conf->max_time},
        {"MaxNodes", "PartitionNodeLimit", "PartitionMaxNodes", conf->max_nodes, nodes, nodes > conf->max_nodes},
        {"MinNodes", "PartitionNodeLimit", "PartitionMinNodes", conf->min_nodes, nodes, nodes < conf->min_nodes},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        explain_bound(inquiry, spec->message, conf->name, bounds[i]);
}

void explain_partition(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->job->component_count; i++)
        explain_component(inquiry, inquiry->job->components[i].spec, inquiry_partition_of(inquiry, i)->conf);
}

void explain_licenses(const struct inquiry *inquiry)
{
    EACH_ITEM (const struct license, license, inquiry->core->machine->licenses) {
        uint64_t wanted = licenses_wanted(inquiry->job, license);
        if (wanted == 0 || license->used + wanted <= license->total)
            continue;
        Cause *cause =
            inquiry_add(inquiry, "Licenses", PASSING,
                        "it needs %" PRIu64 " of licence \"%s\", and %" PRIu64 " of the %" PRIu64 " are in use", wanted,
                        license->name, license->used, license->total);
        cause->remedy = "wait for a job that holds some to end";
        cause->limit = "Licenses";
        cause->resource = license->name;
        PB_SET(cause, value, (double)license->total);
        PB_SET(cause, used, (double)license->used);
        PB_SET(cause, asked, (double)wanted);
    }
}

void explain_reservation(const struct inquiry *inquiry)
{
    const struct core *core = inquiry->core;
    const JobSpec *spec = job_spec(inquiry->job);
    const struct reservation *own = calendar_find(core, spec->reservation);
    g_autoptr(GError) refusal = NULL;
    const char *leave = update_command(inquiry, "ReservationName=");
    if (!reservation_check_job(core, job_owner(inquiry->job), spec, &refusal))
        inquiry_add(inquiry, reservation_reason(core, inquiry->job), LASTING, "%s", refusal->message)->remedy = leave;
    else if (own && !reservation_meets(own, core->now, core->now + 1))
        inquiry_add(inquiry, "Reservation", PASSING, "reservation \"%s\" begins at %s", spec->reservation,
                    inquiry_time(inquiry, own->record->start_time))
            ->remedy = arena_printf(inquiry->pool, "wait, or run outside it with %s", leave);
}
