/* The causes that lie in the nodes, and in the other jobs that want them. */
#include "cluster/request/why/inquiry.h"

#include "cluster/job/place.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/access.h"
#include "cluster/run/noded_session.h"
#include "cluster/sched/queued_job.h"
#include "cluster/sched/sched.h"

/* Of a longer queue, only so many are compared with the job, factor by factor. */
#define MAX_COMPARED 1000

static struct queued_job queued_job_for(const struct inquiry *inquiry)
{
    uint32_t priority = sched_priority(inquiry->core, inquiry->job, inquiry->partition);
    return queued_job_of(inquiry->core, inquiry->job, queue_rank(inquiry->job, inquiry->partition, priority), false);
}

/* The nodes that it wants and that are not among those that are left. The caller frees the set. */
static bitmap *lost_nodes(const bitmap *wanted, const bitmap *left)
{
    bitmap *lost = bitmap_copy(wanted);
    bitmap_andnot(lost, left);
    return lost;
}

static const char *fold(const struct inquiry *inquiry, const bitmap *nodes)
{
    return machine_fold_nodes(inquiry->core->machine, nodes, inquiry->pool);
}

static void blame_spares(const struct inquiry *inquiry, const bitmap *wanted)
{
    g_autoptr(bitmap) spares = bitmap_copy(wanted);
    bitmap_and(spares, inquiry->core->machine->spare);
    const char *nodes = fold(inquiry, spares);
    Cause *cause = inquiry_add(inquiry, "ReqNodeNotAvail", LASTING,
                               "it cannot do without nodes that are kept as hot spares: %s", nodes);
    cause->remedy = "ask for other nodes or fewer, or ask an administrator to lower HotSpareCount";
    cause->limit = "HotSpareCount";
    cause->nodes = nodes;
}

static void blame_outage(const struct inquiry *inquiry, const bitmap *lost)
{
    const struct machine *machine = inquiry->core->machine;
    const struct node *first = &machine->nodes[bitmap_next(lost, 0)];
    const char *nodes = fold(inquiry, lost);
    const char *reason = node_reason(first, inquiry->pool);
    if (!reason)
        reason = noded_is_responding(first->noded) ? "taking up a new configuration" : "not responding";
    Cause *cause = inquiry_add(inquiry, "ReqNodeNotAvail", LASTING,
                               "it cannot do without nodes that are out of service: %s (%s: %s)", nodes,
                               first->conf->name, reason);
    cause->remedy = "wait for their repair (see sinfo -R), or ask for other nodes or fewer";
    cause->nodes = nodes;
}

static void blame_unusable(const struct inquiry *inquiry, const struct queued_job *queued_job, const bitmap *wanted)
{
    if (inquiry_hides(inquiry, PRIVATE_NODES)) {
        inquiry_add(inquiry, "ReqNodeNotAvail", LASTING, "it cannot do without nodes that are not available")->remedy =
            "wait, or ask for other nodes or fewer";
        return;
    }
    const struct machine *machine = inquiry->core->machine;
    g_autoptr(bitmap) broken = lost_nodes(wanted, machine->usable);
    bitmap_andnot(broken, machine->spare);
    g_autoptr(bitmap) sound = lost_nodes(wanted, broken);
    if (queued_job_could_use(queued_job, sound))
        blame_spares(inquiry, wanted);
    else
        blame_outage(inquiry, broken);
}

static void blame_reservation(const struct inquiry *inquiry, const char *reason, const Reservation *record,
                              const bitmap *taken)
{
    const char *nodes = fold(inquiry, taken);
    Cause *cause =
        inquiry_add(inquiry, reason, PASSING, "reservation \"%s\" has %s from %s until %s", record->name, nodes,
                    inquiry_time(inquiry, record->start_time), inquiry_time(inquiry, record->end_time));
    int64_t minutes_before = (record->start_time - inquiry->core->now) / 60;
    cause->nodes = nodes;
    cause->remedy = minutes_before > 0 ? arena_printf(inquiry->pool, "a time limit under %s would end before it",
                                                      inquiry_minutes(inquiry, minutes_before))
                                       : "wait for it to end, or ask for other nodes";
}

static void blame_reservations(const struct inquiry *inquiry, const char *reason, const bitmap *wanted, int64_t end)
{
    const struct core *core = inquiry->core;
    bool any_hidden = false;
    EACH_ITEM (const struct reservation, other, core->calendar->reservations) {
        g_autoptr(bitmap) taken = bitmap_copy(wanted);
        bitmap_and(taken, other->nodes);
        if (bitmap_is_empty(taken) || !reservation_meets(other, core->now, end) ||
            other == calendar_find(core, job_spec(inquiry->job)->reservation))
            continue;
        if (reservation_is_visible(core, other, inquiry->asker))
            blame_reservation(inquiry, reason, other->record, taken);
        else
            any_hidden = true;
    }
    if (any_hidden)
        inquiry_add(inquiry, reason, PASSING, "nodes that it needs are reserved")->remedy =
            "wait, or ask for other nodes or for less time";
}

static const char *describe_need(const struct inquiry *inquiry)
{
    struct tres_list need = {0};
    for (size_t i = 0; i < inquiry->job->component_count; i++)
        tres_add_all(inquiry->pool, &need, TRES_LIST(inquiry->job->components[i].spec->shape->least, resources));
    return arena_adopt(inquiry->pool, tres_format(need, TRES_QUEUE_ORDER));
}

static const char *advise_waiting(const struct inquiry *inquiry, int64_t first_end, int64_t last_grace)
{
    if (inquiry->job->preemptions && last_grace)
        return arena_printf(inquiry->pool, "wait: the jobs that it has preempted have until %s to save their work",
                            inquiry_time(inquiry, last_grace));
    if (first_end == INT64_MAX)
        return "wait, or ask for less";
    return arena_printf(inquiry->pool, "wait, or ask for less; one of them ends by %s",
                        inquiry_time(inquiry, first_end));
}

static void explain_busy_nodes(const struct inquiry *inquiry, const bitmap *nodes)
{
    const struct core *core = inquiry->core;
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    uint64_t cpus = 0, busy_cpus = 0;
    int64_t first_end = INT64_MAX, last_grace = 0;
    EACH_BIT (index, nodes) {
        const struct node *node = &core->machine->nodes[index];
        cpus += node->conf->cpus;
        busy_cpus += MIN(core->machine->usage[index].cpus, node->conf->cpus);
        EACH_ITEM (struct job, holder, node->jobs) {
            if (!g_hash_table_add(holders, holder))
                continue;
            first_end = MIN(first_end, job_limit_time(holder, core->now));
            last_grace = MAX(last_grace, holder->run->status.grace_end);
        }
    }
    const char *folded = fold(inquiry, nodes);
    Cause *cause = inquiry_add(inquiry, "Resources", PASSING,
                               "it needs %s on %s, where %" G_GUINT64_FORMAT " of %s are held by %s",
                               describe_need(inquiry), folded, busy_cpus, inquiry_count(inquiry, cpus, "CPU"),
                               inquiry_count(inquiry, g_hash_table_size(holders), "job"));
    cause->remedy = advise_waiting(inquiry, first_end, last_grace);
    cause->nodes = folded;
    cause->resource = "cpu";
    PB_SET(cause, value, (double)cpus);
    PB_SET(cause, used, (double)busy_cpus);
    PB_SET(cause, jobs, g_hash_table_size(holders));
}

/* Each test takes more nodes away, and the first that the job cannot stand is the one to blame. */
void explain_nodes(const struct inquiry *inquiry)
{
    const struct core *core = inquiry->core;
    const struct queued_job queued_job = queued_job_for(inquiry);
    const struct reservation *own = calendar_find(core, job_spec(inquiry->job)->reservation);
    g_autoptr(bitmap) wanted = queued_job_wanted_nodes(&queued_job);
    g_autoptr(bitmap) left = bitmap_copy(wanted);
    if (!queued_job_could_use(&queued_job, wanted)) {
        inquiry_add(inquiry, "ReqNodeNotAvail", LASTING, "it needs %s, which %s cannot give it", describe_need(inquiry),
                    own ? "its reservation" : "this partition")
            ->remedy = "ask for less";
        return;
    }
    bitmap_and(left, core->machine->usable);
    if (!queued_job_could_use(&queued_job, left)) {
        blame_unusable(inquiry, &queued_job, wanted);
        return;
    }
    const struct lookahead lookahead = queued_job_lookahead(&queued_job, core->now);
    const char *reserved = calendar_restrict(core, inquiry->job, core->now, lookahead.end, left);
    struct search as_things_are = queued_job_search(&queued_job, &lookahead, 0);
    as_things_are.candidates = left;
    if (!queued_job_could_use(&queued_job, left)) {
        if (reserved)
            blame_reservations(inquiry, reserved, wanted, lookahead.end);
    } else if (!place_job(inquiry->job, as_things_are, inquiry->pool)) {
        if (inquiry_hides(inquiry, PRIVATE_JOBS | PRIVATE_NODES))
            inquiry_add(inquiry, "Resources", PASSING, "it needs %s, which is not free", describe_need(inquiry))
                ->remedy = "wait, or ask for less";
        else
            explain_busy_nodes(inquiry, left);
    }
}

struct rivals {
    uint64_t count;
    size_t compared;
    uint32_t top_priority;
    struct tres_list leads; /* how many of those that were compared each factor puts ahead */
};

static const char *lead_of(const struct inquiry *inquiry, const struct entry *rival, const struct rank *own)
{
    if (rival->rank.in_reservation != own->in_reservation)
        return "reservation";
    if (rival->rank.tier != own->tier)
        return "partition tier";
    if (rival->rank.priority == own->priority)
        return "order of submission";
    return policy_leading_factor(inquiry->core, rival->job, entry_partition(rival), inquiry->job, inquiry->partition);
}

/* A job that a limit of its own holds back is in nobody's way. */
static const struct entry *find_rivalry(const struct job *other, const struct rank *own, const bitmap *wanted)
{
    for (const struct entry *entry = other->queued; entry; entry = entry->sibling)
        if (!entry->lane->reason && rank_compare(entry, own) < 0 &&
            bitmap_intersects(entry_partition(entry)->nodes, wanted) &&
            bitmap_intersects(other->components[0].spec->shape->suitable, wanted))
            return entry;
    return NULL;
}

static struct rivals count_rivals(const struct inquiry *inquiry, const struct queued_job *queued_job)
{
    struct rivals rivals = {0};
    g_autoptr(bitmap) wanted = queued_job_wanted_nodes(queued_job);
    for (GTreeNode *at = g_tree_node_first(inquiry->core->jobs->by_serial); at; at = g_tree_node_next(at)) {
        const struct job *other = g_tree_node_value(at);
        const struct entry *rival = other == inquiry->job ? NULL : find_rivalry(other, &queued_job->rank, wanted);
        if (!rival)
            continue;
        rivals.count += job_multiplicity(other);
        rivals.top_priority = MAX(rivals.top_priority, rival->rank.priority);
        if (rivals.compared++ < MAX_COMPARED)
            tres_add(inquiry->pool, &rivals.leads, lead_of(inquiry, rival, &queued_job->rank), job_multiplicity(other));
    }
    return rivals;
}

void explain_queue(const struct inquiry *inquiry)
{
    const struct queued_job queued_job = queued_job_for(inquiry);
    const struct rivals rivals = inquiry->job->queued ? count_rivals(inquiry, &queued_job) : (struct rivals){0};
    if (rivals.count == 0)
        return;
    if (inquiry_hides(inquiry, PRIVATE_JOBS)) {
        inquiry_add(inquiry, "Priority", PASSING, "it is not first in the queue for its nodes")->remedy = "wait";
        return;
    }
    const Tres *lead = rivals.leads.items[0];
    for (size_t i = 1; i < rivals.leads.count; i++)
        lead = rivals.leads.items[i]->count > lead->count ? rivals.leads.items[i] : lead;

    bool is_ranked = inquiry->core->conf->priority.type == PRIORITY_MULTIFACTOR;
    Cause *cause = inquiry_add(inquiry, "Priority", PASSING, "%s %s ahead of it for the same nodes, %sby %s%s",
                               inquiry_count(inquiry, rivals.count, "job"), rivals.count == 1 ? "is" : "are",
                               rivals.leads.count > 1 ? "mostly " : "", lead->name,
                               is_ranked ? arena_printf(inquiry->pool, " (its priority is %u, and the highest is %u)",
                                                        queued_job.rank.priority, rivals.top_priority)
                                         : "");
    cause->remedy = inquiry->core->conf->scheduler_type == SCHEDULER_BACKFILL
                        ? "wait; with a shorter time limit it may fit into a gap before them"
                        : "wait";
    cause->factor = lead->name;
    PB_SET(cause, jobs, rivals.count);
}
