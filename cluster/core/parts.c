#include "cluster/core/parts.h"

/* ROW(NAME) stands for NAME_part, which the part's folder defines. Where the order matters, the row says why. */
// clang-format off
#define PARTS(ROW) \
    ROW(payload) \
    ROW(held_request) \
    ROW(receipt) \
    ROW(machine) \
    ROW(shape) \
    ROW(job) \
    ROW(inactive_limit) /* an abandoned job is cancelled, whatever else is due */ \
    ROW(guest_standing) \
    ROW(fedd_link) \
    ROW(noded_session) \
    ROW(stale_nodes)    /* needs the nodeds that the last has taken over */ \
    ROW(policy)         /* counts a job before anything judges it */ \
    ROW(reservation) \
    ROW(script) \
    ROW(run) \
    ROW(lost_run) \
    ROW(nonstop)        /* replacement nodes and spares come before the queue */ \
    ROW(dependency) \
    ROW(federation)     /* its obstacles come before those of this cluster */ \
    ROW(peer) \
    ROW(departure) \
    ROW(job_submit) \
    ROW(admit) \
    ROW(burst_buffer) \
    ROW(sched) \
    ROW(allocation)     /* reports what all those before it have asked of the slices */ \
    ROW(mail) \
    ROW(completion) \
    ROW(metrics) \
    ROW(trigger) \
    ROW(health)         /* changes nodes' states at the start, which triggers must see */ \
    ROW(beacon) \
    ROW(request) \
    ROW(step) \
    ROW(why) \
    ROW(dispatch)       /* held requests see what the others have settled */
// clang-format on

#define DECLARE(name) extern const struct part name##_part;
#define LIST(name) &name##_part,

PARTS(DECLARE)

const struct part *const all_parts[] = {PARTS(LIST) NULL};
