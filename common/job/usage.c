#include "common/job/usage.h"

static const size_t measures[] = {
    offsetof(StepUsage, cpu_microseconds), offsetof(StepUsage, resident_bytes), offsetof(StepUsage, virtual_bytes),
    offsetof(StepUsage, major_faults),     offsetof(StepUsage, read_bytes),     offsetof(StepUsage, written_bytes),
};

static void merge_measure(Measure **total, const Measure *part, arena *pool)
{
    Measure *sum = *total;
    if (!sum || !part) {
        *total = sum ? sum : pb_copy(pool, part);
        return;
    }
    PB_SET(sum, total, sum->total + part->total);
    if (part->max > sum->max) {
        PB_SET(sum, max, part->max);
        PB_SET(sum, max_task, part->max_task);
        sum->max_node = arena_strdup(pool, part->max_node);
    }
    if (part->has_min && part->min < PB_GET(sum, min, UINT64_MAX)) {
        PB_SET(sum, min, part->min);
        PB_SET(sum, min_task, part->min_task);
        sum->min_node = arena_strdup(pool, part->min_node);
    }
}

void usage_merge(StepView *view, const StepUsage *part, arena *pool)
{
    if (!view->usage)
        view->usage = PB_NEW(pool, step_usage);
    StepUsage *sum = view->usage;
    PB_SET(sum, user_microseconds, sum->user_microseconds + part->user_microseconds);
    PB_SET(sum, system_microseconds, sum->system_microseconds + part->system_microseconds);
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        merge_measure(G_STRUCT_MEMBER_P(sum, measures[i]), G_STRUCT_MEMBER(const Measure *, part, measures[i]), pool);
}
