#include "cluster/sched/forecast.h"

#include "cluster/sched/backfill.h"
#include "cluster/sched/pending_reason.h"
#include "cluster/sched/sched.h"

static void forecast_in(struct core *core, const struct job *job, const struct partition *partition, Forecast *best,
                        arena *pool)
{
    struct rank rank = queue_rank(job, partition, sched_priority(core, job, partition));
    rank.serial = UINT64_MAX;
    struct seeker seeker = seeker_of(core, job, rank, true);
    int64_t from = MAX(plan_floor(&seeker), job_spec(job)->begin_time);
    int64_t until = best->has_start_time ? best->start_time - 1 : INT64_MAX;
    struct opening opening = from <= until ? earliest_opening(&seeker, from, until, pool) : (struct opening){0};
    if (!opening.placements)
        return;
    PB_SET(best, start_time, opening.start);
    PB_SET(best, cpus, tres_count(TRES_LIST(opening.placements[0], resources), "cpu"));
    best->nodes = opening.placements[0]->nodes;
    best->partition = partition->conf->name;
}

Forecast *forecast_start(struct core *core, const struct job *job, arena *pool)
{
    Forecast *forecast = PB_NEW(pool, forecast);
    const char *reason = "ReqNodeNotAvail";
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions) {
        const char *limit = partition_reason(core, job->components[0].spec, partition);
        if (limit)
            reason = limit;
        else
            forecast_in(core, job, partition, forecast, pool);
    }
    if (!forecast->has_start_time) {
        forecast->reason = reason;
        forecast->partition = job_spec(job)->partition;
    }
    return forecast;
}
