/* A pass walks the queue in order of rank and starts the jobs that may start. */
#pragma once

#include "cluster/job/job.h"

enum pass_ending {
    PASS_COMPLETE,
    PASS_NEEDS_ROUND,
    PASS_CUT_SHORT, /* it has started as many jobs as one may, and another must follow */
};

/* The quick pass follows every change. It starts jobs in order, but for going past those with a firm booking. It looks
 * only so deep, and needs no plan. */
enum pass_ending pass_run_quick(struct core *core);

/* A round goes through the whole queue, in slices. It preempts, and with sched/backfill starts jobs out of turn. */
struct pass *pass_new_round(struct core *core);
void pass_free(struct pass *pass);

/* Goes on until the timeline's work has reached that count. Whether the pass is over. */
bool pass_continue(struct pass *pass, uint64_t until);
