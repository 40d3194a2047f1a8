#include "cluster/sched/backfill.h"

#include "cluster/policy/preempt_terms.h"
#include "cluster/sched/backfill_limits.h"
#include "cluster/sched/firm_booking.h"
#include "cluster/sched/pending_reason.h"
#include "cluster/sched/preempt.h"
#include "cluster/sched/state.h"

enum {
    MAX_WAIT_MS = 2000,
    SHELF_LIFE = 20, /* a whole plan serves listings for this many times as long as it took to make */
};

struct expectations {
    GHashTable *by_serial;
    arena *pool;
};

/* A job that has been booked. No later one of its shape can start earlier in that partition, unless it is shorter. */
struct precedent {
    uint32_t partition;
    uint32_t minutes;
    int64_t start;
};

struct plan {
    struct walk walk;
    GHashTable *allowance;
    GHashTable *precedents; /* a shape's number to a GArray of them */
    struct expectations coming;
    uint64_t changes; /* the scheduler's count when the round began */
    int64_t begun_ms;
    bool awaited;

    struct expectations shown; /* of the last whole plan */
    uint64_t shown_changes;
    int64_t shown_until_ms;
    bool is_whole; /* the bookings on the timeline are that plan's */

    uint32_t *scratch;
};

static struct expectations expectations_new(void)
{
    return (struct expectations){g_hash_table_new(g_int64_hash, g_int64_equal), arena_new()};
}

static void expectations_free(struct expectations *expectations)
{
    g_clear_pointer(&expectations->by_serial, g_hash_table_unref);
    g_clear_pointer(&expectations->pool, arena_free);
}

struct plan *plan_new(const struct core *core)
{
    struct plan *plan = g_new0(struct plan, 1);
    plan->shown = expectations_new();
    plan->scratch = g_new(uint32_t, 2 * core->machine->node_count);
    return plan;
}

static void forget_round(struct plan *plan)
{
    walk_end(&plan->walk);
    g_clear_pointer(&plan->allowance, g_hash_table_unref);
    g_clear_pointer(&plan->precedents, g_hash_table_unref);
    expectations_free(&plan->coming);
}

void plan_free(struct plan *plan)
{
    forget_round(plan);
    expectations_free(&plan->shown);
    g_free(plan->scratch);
    g_free(plan);
}

void plan_begin(struct core *core)
{
    struct plan *plan = core->sched->plan;
    firm_clear_others(core);
    forget_round(plan);
    plan->walk = walk_begin(core);
    plan->allowance = allowance_new();
    plan->precedents = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    plan->coming = expectations_new();
    plan->changes = core->sched_needs.changes;
    plan->begun_ms = core->now_ms;
    plan->is_whole = false;
}

void plan_forget(struct core *core, const struct job *job)
{
    GHashTable *coming = core->sched->plan->coming.by_serial;
    if (firm_drop(core, job) && coming)
        g_hash_table_remove(coming, &job->status.serial);
}

static struct expectation *expect(const struct seeker *seeker, struct opening opening)
{
    struct expectations *coming = &seeker->core->sched->plan->coming;
    struct expectation *known = g_hash_table_lookup(coming->by_serial, &seeker->rank.serial);
    if (!known) {
        known = ARENA_NEW(coming->pool, struct expectation, 1);
        *known = (struct expectation){seeker->rank.serial, INT64_MAX};
        g_hash_table_insert(coming->by_serial, &known->serial, known);
    }
    if (opening.start < known->start) {
        known->start = opening.start;
        known->nodes = ARENA_NEW(coming->pool, const char *, seeker->job->component_count);
        for (size_t i = 0; i < seeker->job->component_count; i++)
            known->nodes[i] = arena_strdup(coming->pool, opening.placements[i]->nodes);
    }
    return known;
}

static struct stay *add_booking(const struct seeker *seeker, struct opening opening)
{
    struct core *core = seeker->core;
    const struct job *job = seeker->job;
    struct stay *stay = stay_new(core->machine, opening.placements, job->component_count, job->status.uid);
    stay->start = opening.start;
    stay->end = MIN(seeker_outlook(seeker, opening.start).end, opening.start + TIMELINE_YEAR);
    stay->rank = seeker->rank;
    stay->exposure = preempt_exposure(core, job, seeker->partition);
    timeline_add(core->timeline, stay);
    core->sched->stats.bookings++;
    return stay;
}

uint32_t plan_book(const struct seeker *seeker, struct opening opening)
{
    add_booking(seeker, opening);
    return ++expect(seeker, opening)->bookings;
}

int64_t plan_floor(const struct seeker *seeker)
{
    const struct core *core = seeker->core;
    int64_t floor = core->now;
    if (core->conf->scheduler_type != SCHEDULER_BACKFILL)
        EACH_ITEM (const struct stay, booking, core->timeline->bookings)
            if (booking->rank.partition == seeker->rank.partition && rank_compare(&booking->rank, &seeker->rank) <= 0)
                floor = MAX(floor, booking->start);
    return floor;
}

/* A job that is booked in another of its partitions is booked again only for a better time. */
static int64_t last_useful_start(const struct seeker *seeker, const struct expectation *known)
{
    const struct core *core = seeker->core;
    uint32_t window = core->conf->scheduler.window;
    int64_t last = window ? core->now + (int64_t)window * 60 : INT64_MAX;
    return known && known->bookings >= job_multiplicity(seeker->job) ? MIN(last, known->start - 1) : last;
}

/* NULL for a job that precedents do not bind. */
static GArray *precedents_of(const struct seeker *seeker)
{
    GHashTable *all = seeker->core->sched->plan->precedents;
    void *shape = GSIZE_TO_POINTER(seeker->job->components[0].spec->shape->number);
    if (!seeker_is_plain(seeker) || seeker->job->queued->sibling)
        return NULL;
    if (!g_hash_table_contains(all, shape))
        g_hash_table_insert(all, shape, g_array_new(false, false, sizeof(struct precedent)));
    return g_hash_table_lookup(all, shape);
}

/* When the search for a job's opening can begin. */
static int64_t first_useful_start(const struct seeker *seeker, const struct lane *lane, const GArray *precedents)
{
    int64_t first =
        MAX(plan_floor(seeker), lane->booked_round == seeker->core->sched->stats.rounds ? lane->booked_start : 0);
    for (size_t i = 0; precedents && i < precedents->len; i++) {
        const struct precedent *earlier = &g_array_index(precedents, struct precedent, i);
        if (earlier->partition == seeker->rank.partition && earlier->minutes <= seeker->minutes)
            first = MAX(first, earlier->start);
    }
    return first;
}

static void note_booked(const struct core *core, const struct entry *entry, int64_t start)
{
    entry->lane->booked_round = core->sched->stats.rounds;
    entry->lane->booked_start = start;
}

static int64_t confirm(const struct seeker *seeker, const struct entry *entry, const struct firm_booking *firm)
{
    const Placement *nodes = &(Placement){.nodes = firm->nodes};
    expect(seeker, (struct opening){firm->stay->start, &nodes})->bookings = 1;
    walk_follow(&seeker->core->sched->plan->walk, entry);
    note_booked(seeker->core, entry, firm->stay->start);
    return firm->stay->start;
}

/* Gives the time for which the job was booked, or INT64_MAX. */
static int64_t book_entry(struct core *core, const struct entry *entry)
{
    struct plan *plan = core->sched->plan;
    core->timeline->work += STEPS_PER_VISIT;
    if (!allowance_admits(plan->allowance, &plan->walk, entry) ||
        limit_reason(core, entry->job, entry_partition(entry)))
        return INT64_MAX;
    struct seeker seeker = seeker_of(core, entry->job, entry->rank, true);
    seeker.fewest_nodes = true;
    bool may_book = seeker_may_book(&seeker);
    allowance_spend(plan->allowance, core->conf, entry);
    if (!may_book && !plan->awaited)
        return INT64_MAX;
    const struct firm_booking *firm = firm_find(core, entry->job);
    if (firm)
        return confirm(&seeker, entry, firm);

    const uint64_t work_before = core->timeline->work;
    g_autoptr(arena) pool = arena_new();
    const struct expectation *known = g_hash_table_lookup(plan->coming.by_serial, &entry->rank.serial);
    GArray *precedents = precedents_of(&seeker);
    int64_t from = first_useful_start(&seeker, entry->lane, precedents);
    struct opening opening = earliest_opening(&seeker, from, last_useful_start(&seeker, known), pool);
    if (opening.placements || known)
        walk_follow(&plan->walk, entry);
    if (!opening.placements)
        return INT64_MAX;
    note_booked(core, entry, opening.start);
    if (precedents && opening.start > from)
        g_array_append_vals(precedents, &(struct precedent){seeker.rank.partition, seeker.minutes, opening.start}, 1);
    if (!may_book) {
        expect(&seeker, opening);
        return INT64_MAX;
    }
    uint32_t tasks = MIN(job_multiplicity(entry->job), core->conf->scheduler.max_tasks_booked);
    struct stay *booking = add_booking(&seeker, opening);
    firm_consider(core, entry, booking, opening.placements[0]->nodes, core->timeline->work - work_before);
    plan->walk.stays = ++expect(&seeker, opening)->bookings < tasks;
    return opening.start;
}

bool plan_clears(struct core *core, const struct rank *rank, int64_t time, uint64_t until)
{
    for (const struct entry *entry; (entry = walk_next(&core->sched->plan->walk, rank));)
        if (book_entry(core, entry) < time || core->timeline->work >= until)
            return false;
    return true;
}

bool plan_conclude(struct core *core, uint64_t until)
{
    struct plan *plan = core->sched->plan;
    if (!plan->awaited)
        return true;
    if (!plan_clears(core, NULL, 0, until))
        return false;
    expectations_free(&plan->shown);
    plan->shown = plan->coming;
    plan->coming = (struct expectations){0};
    plan->shown_changes = plan->changes;
    plan->shown_until_ms = core->now_ms + (core->now_ms - plan->begun_ms) * SHELF_LIFE;
    plan->is_whole = true;
    plan->awaited = false;
    requests_wake(core, plan);
    return true;
}

bool plan_await(struct core *core, struct request *request, bool needs_bookings)
{
    struct sched *sched = core->sched;
    struct plan *plan = sched->plan;
    bool is_current = plan->is_whole && plan->shown_changes == core->sched_needs.changes;
    bool has_waited = request->held_until_ms != 0;
    if (sched->stats.queued == 0 || is_current || has_waited ||
        (!needs_bookings && core->now_ms < plan->shown_until_ms))
        return false;
    plan->awaited = true;
    return request_hold(core, request, plan, MAX_WAIT_MS);
}

bool plan_is_awaited(const struct plan *plan)
{
    return plan->awaited;
}

const struct expectation *plan_expectation(const struct core *core, const struct job *job)
{
    return job->queued ? g_hash_table_lookup(core->sched->plan->shown.by_serial, &job->status.serial) : NULL;
}

uint32_t *plan_scratch(struct plan *plan)
{
    return plan->scratch;
}
