/* The causes that lie in a job's allocations. */
#include "cluster/policy/allocation/judge.h"
#include "cluster/request/why/inquiry.h"

void explain_allocation(const struct inquiry *inquiry)
{
    const struct shortage shortage = judge_shortage(inquiry->core, inquiry->job, inquiry->partition, inquiry->pool);
    if (!shortage.reason)
        return;
    const char *figures = arena_printf(inquiry->pool, " (its worst case is %.3f billing hours, and %.3f can be had)",
                                       shortage.needed, shortage.obtainable);
    Cause *cause = inquiry_add(inquiry, shortage.reason, shortage.lasting ? LASTING : PASSING,
                               "allocation %s cannot pay for it: %s%s", shortage.allocations, shortage.cause,
                               shortage.needed > 0 ? figures : "");
    cause->remedy = shortage.remedy;
    cause->set_on = shortage.allocations;
    cause->resource = "billing";
    PB_SET(cause, value, shortage.obtainable);
    PB_SET(cause, asked, shortage.needed);
}
