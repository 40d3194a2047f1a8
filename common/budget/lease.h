/* How one budget is shared among clusters: the rules of dbd, the lessor, and of each controller, a tenant. They read no
 * clock and do no I/O. Each side commits a change before it sends the message that tells of it.
 *
 * A slice is what was granted, less what was returned. dbd alone raises the first and the tenant alone the second, so
 * whatever becomes of the messages, dbd never thinks a slice smaller than its tenant does. It grants only what no slice
 * holds, and a tenant reserves only what lies idle in its own. So spent and reserved never add up to more than the
 * budget. A tenant repeats its report until it is answered and for as long as it is short, and every report is answered
 * with a lease to each tenant. So nothing stays stranded once messages get through. */
#pragma once

#include "common/budget/budget.h"

/* Negative if jobs have outlived their worst case. */
int64_t slice_idle(const Slice *slice);

/* Its slice's granted, returned and spent must be stored. The owner changes spent, reserved, wanted and is_short. */
struct tenant {
    Slice slice;
    bool is_short; /* a job waits for more than can be had */

    Slice reported;
    int64_t reported_at_ms;
    bool was_repeat;             /* that report had no news */
    int64_t unanswered_since_ms; /* or 0 */
    uint64_t answered;           /* the serial of the last report that was */
    uint64_t doubted;            /* answers to reports up to this one may be out of date */
    int64_t ceiling;
    int64_t stranded;
    int64_t reserved_elsewhere;
};

/* It will heed only the answers to reports that it has yet to send. */
void tenant_init(struct tenant *tenant, uint64_t budget, int64_t now_ms);

/* Whether the owner must look at its waiting jobs again, in which case wanted and is_short are cleared. A recall alone
 * is no cause, or two clusters could take a slice from each other for ever. */
bool tenant_take_lease(struct tenant *tenant, const Lease *lease, int64_t now_ms);

void tenant_return_idle(struct tenant *tenant);

/* The budget has changed, so what dbd last said of it no longer holds. */
void tenant_doubt(struct tenant *tenant);

/* Whether dbd has stopped answering. */
bool tenant_is_cut_off(const struct tenant *tenant, int64_t now_ms);

/* How much more it could reserve if it asked: as things are; if everyone were in reach; and if, besides, every
 * running job gave back what it has reserved. */
int64_t tenant_reach(const struct tenant *tenant, int64_t now_ms);
int64_t tenant_prospect(const struct tenant *tenant);
int64_t tenant_unspent(const struct tenant *tenant);

/* The report to send now, or NULL if none is due. Borrowed. */
const Slice *tenant_report(struct tenant *tenant, int64_t now_ms);

/* It holds nothing, and dbd knows so. */
bool tenant_is_vacant(const struct tenant *tenant);

/* dbd's record of a tenant. Its slice and turn must be stored. */
struct lessee {
    const char *cluster;
    Slice slice;
    int64_t turn; /* among those that wait for more, from 1; or 0 */
    bool in_reach;
    int64_t recalled;
};

struct lessor {
    int64_t total;   /* all that the tenants together may spend */
    unsigned shares; /* how many clusters might want some */
    struct lessee *lessees;
    size_t count;
};

void lessor_hear(struct lessee *from, const Slice *report);

/* Grants what is wanted, in turn, and recalls idle slices when the next in turn cannot be served without them. */
void lessor_serve(struct lessor *lessor);

/* What to tell a tenant after that. It borrows the lessee's slice. */
Lease lessor_lease(const struct lessor *lessor, struct lessee *to);
