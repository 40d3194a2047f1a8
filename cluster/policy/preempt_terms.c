#include "cluster/policy/preempt_terms.h"

#include "cluster/policy/policy.h"

static bool has_higher_tier(const struct machine *machine, const struct partition *partition)
{
    EACH_ITEM (const struct partition, other, machine->partitions)
        if (other->conf->priority_tier > partition->conf->priority_tier)
            return true;
    return false;
}

bool preempts_within(const struct core *core, const Qos *qos)
{
    return (core->conf->preempt_mode | preempt_mode_of_text(qos->preempt_mode)) & PREEMPT_WITHIN;
}

static struct preempt_terms terms_of(const struct core *core, const struct job *job, const struct partition *partition)
{
    const struct conf *conf = core->conf;
    if (conf->preempt_type == PREEMPT_NOBODY || !partition)
        return (struct preempt_terms){0};
    const Qos *qos = policy_qos(core, job_spec(job)->qos);
    struct preempt_terms terms = {partition->conf->preempt_mode, partition->conf->grace_time, conf->preempt_exempt_time,
                                  partition->conf->priority_tier};
    bool has_rivals = has_higher_tier(core->machine, partition);
    if (conf->preempt_type == PREEMPT_BY_QOS) {
        has_rivals = qos && (policy_qos_is_preempted(core, qos) || preempts_within(core, qos));
        unsigned own = qos ? preempt_mode_of_text(qos->preempt_mode) & PREEMPT_ACTIONS : 0;
        terms.mode = own ? own : terms.mode;
        terms.grace = qos ? qos->grace_seconds : 0;
        terms.worth = qos ? qos->priority : 0;
    }
    terms.mode = (terms.mode & PREEMPT_ACTIONS ? terms.mode : conf->preempt_mode) & PREEMPT_ACTIONS;
    terms.mode = has_rivals && terms.mode != PREEMPT_OFF ? terms.mode : 0;
    terms.exemption = qos ? PB_GET(qos, preempt_exempt_seconds, terms.exemption) : terms.exemption;
    if (terms.mode == PREEMPT_SUSPEND || terms.exemption == UNLIMITED)
        terms.exemption = 0;
    return terms;
}

struct preempt_terms preempt_terms_of_run(const struct core *core, const struct job *job)
{
    return terms_of(core, job, machine_partition(core->machine, job->components[0].placement->partition));
}

struct preemptibility preemptibility_of(const struct core *core, const struct job *job,
                                        const struct partition *partition)
{
    if (core->conf->preempt_type == PREEMPT_NOBODY)
        return (struct preemptibility){0};
    struct preempt_terms terms = terms_of(core, job, partition);
    const Qos *qos = policy_qos(core, job_spec(job)->qos);
    bool is_safe = job->run && (!job->run->status.start_ms || core->now < job_start_time(job) + terms.exemption);
    return (struct preemptibility){
        .qos = g_intern_string(qos ? qos->name : ""),
        .mode = is_safe ? 0 : terms.mode,
        .worth = terms.worth,
        .leaving = job->run && (job_is_ending(job) || job->run->status.has_grace_end),
    };
}

int64_t preempt_next_change(const struct core *core, const struct job *job)
{
    if (job->run->status.has_grace_end)
        return job->run->status.grace_end;
    struct preempt_terms terms = preempt_terms_of_run(core, job);
    int64_t exposed_at = job_start_time(job) + terms.exemption;
    return terms.mode && exposed_at > core->now ? exposed_at : INT64_MAX;
}
