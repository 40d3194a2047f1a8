/* How one allocation is shared among clusters: the rules for dbd and for each controller. They read no
 * clock and do no I/O. Each side commits a change before it sends the message that tells of it.
 *
 * A slice is what was granted, less what was returned. dbd alone raises the first and the controller alone the second,
 * so whatever becomes of the messages, dbd never thinks a slice smaller than its controller does. It grants only what
 * no slice holds, and a controller reserves only what lies idle in its own. So spent and reserved never add up to more
 * than the allocation. A controller repeats its report until it is answered and for as long as it is short, and every
 * report is answered with a lease to each controller. So nothing stays stranded once messages get through.
 *
 * A database that has gone back in time may think a slice smaller after all. So dbd then puts every slice in doubt, and
 * grants nothing while any is. It also gives each a serial beyond any that has been used. The controller takes that
 * from its next lease, and heeds no earlier lease from then on, so a report with a later serial tells all it holds. */
#pragma once

#include "common/allocation/allocation.h"

/* Negative if jobs have outlived their worst case. */
int64_t slice_idle(const Slice *slice);

/* Its slice's granted, returned and spent must be stored. The owner changes spent, reserved, wanted and is_short. */
struct local_slice {
    Slice slice;
    bool is_short; /* a job waits for more than can be had */

    Slice reported;
    int64_t reported_at_ms;
    bool was_repeat;             /* that report had no news */
    int64_t unanswered_since_ms; /* or 0 */
    uint64_t answered;           /* the serial of the last report that was */
    uint64_t stale_until;        /* answers to reports up to this one may be out of date */
    int64_t ceiling;
    int64_t stranded;
    int64_t reserved_elsewhere;
};

/* It will heed only the answers to reports that it has yet to send. */
void local_slice_init(struct local_slice *local, uint64_t allocation, int64_t now_ms);

/* Whether the owner must look at its waiting jobs again, in which case wanted and is_short are cleared. A recall alone
 * is no cause, or two clusters could take a slice from each other for ever. */
bool local_slice_take_lease(struct local_slice *local, const Lease *lease, int64_t now_ms);

void local_slice_return_idle(struct local_slice *local);

/* The allocation has changed, so what dbd last said of it no longer holds. */
void local_slice_invalidate(struct local_slice *local);

/* Whether dbd has stopped answering. */
bool local_slice_is_cut_off(const struct local_slice *local, int64_t now_ms);

/* How much more it could reserve if it asked: as things are; if everyone were in reach; and if, besides, every
 * running job gave back what it has reserved. */
int64_t local_slice_obtainable(const struct local_slice *local, int64_t now_ms);
int64_t local_slice_obtainable_if_connected(const struct local_slice *local);
int64_t local_slice_unspent(const struct local_slice *local);

/* The report to send now, or NULL if none is due. Borrowed. */
const Slice *local_slice_report(struct local_slice *local, int64_t now_ms);

/* It holds nothing, and dbd knows so. */
bool local_slice_is_empty(const struct local_slice *local);

/* dbd's record of a controller. Its slice, turn, in_doubt and was_leased must be stored. */
struct slice_entry {
    const char *cluster;
    Slice slice;
    int64_t turn; /* among those that wait for more, from 1; or 0 */
    bool in_doubt;
    bool was_leased; /* it has held some at any time, and so may charge use to the allocation */
    bool is_barred;  /* the allocation does not apply there now, so it is granted nothing */
    bool has_left;   /* its site has, so what it has reserved was used by runs that it never settled */
    bool in_reach;
    int64_t recalled;
    Slice probe; /* what it is told while in doubt */
};

struct slice_table {
    int64_t total;   /* all that the controllers together may spend */
    unsigned shares; /* how many clusters might want some */
    struct slice_entry *entries;
    size_t count;
};

/* Whether its reports are to be taken. One that could have the hours for the asking gains nothing by a false report,
 * and after the database has gone back in time only the controllers know who was leased any. */
bool slice_entry_is_believed(const struct slice_entry *entry);

void slice_table_take_report(struct slice_entry *from, const Slice *report);

/* Grants what is wanted, in turn, and recalls idle slices when the next in turn cannot be served without them. */
void slice_table_grant(struct slice_table *table);

/* What to tell a controller after that. It borrows from the entry. */
Lease slice_table_lease(const struct slice_table *table, struct slice_entry *to);
