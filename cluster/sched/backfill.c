#include "cluster/sched/backfill.h"

#include "cluster/policy/preempt_terms.h"
#include "cluster/sched/backfill_limits.h"
#include "cluster/sched/firm_booking.h"
#include "cluster/sched/pending_reason.h"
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

struct backfill {
    struct walk walk;
    GHashTable *backfill_limits;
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

struct backfill *backfill_new(const struct core *core)
{
    struct backfill *backfill = g_new0(struct backfill, 1);
    backfill->shown = expectations_new();
    backfill->scratch = g_new(uint32_t, 2 * core->machine->node_count);
    return backfill;
}

static void forget_round(struct backfill *backfill)
{
    walk_end(&backfill->walk);
    g_clear_pointer(&backfill->backfill_limits, g_hash_table_unref);
    g_clear_pointer(&backfill->precedents, g_hash_table_unref);
    expectations_free(&backfill->coming);
}

void backfill_free(struct backfill *backfill)
{
    forget_round(backfill);
    expectations_free(&backfill->shown);
    g_free(backfill->scratch);
    g_free(backfill);
}

void backfill_begin(struct core *core)
{
    struct backfill *backfill = core->sched->backfill;
    firm_clear_others(core);
    forget_round(backfill);
    backfill->walk = walk_begin(core);
    backfill->backfill_limits = backfill_limits_new();
    backfill->precedents = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    backfill->coming = expectations_new();
    backfill->changes = core->sched_needs.changes;
    backfill->begun_ms = core->now_ms;
    backfill->is_whole = false;
}

void backfill_forget(struct core *core, const struct job *job)
{
    GHashTable *coming = core->sched->backfill->coming.by_serial;
    if (firm_drop(core, job) && coming)
        g_hash_table_remove(coming, &job->status.serial);
}

static struct expectation *expect(const struct queued_job *queued_job, struct opening opening)
{
    struct expectations *coming = &queued_job->core->sched->backfill->coming;
    struct expectation *known = g_hash_table_lookup(coming->by_serial, &queued_job->rank.serial);
    if (!known) {
        known = ARENA_NEW(coming->pool, struct expectation, 1);
        *known = (struct expectation){queued_job->rank.serial, INT64_MAX};
        g_hash_table_insert(coming->by_serial, &known->serial, known);
    }
    if (opening.start < known->start) {
        known->start = opening.start;
        known->nodes = ARENA_NEW(coming->pool, const char *, queued_job->job->component_count);
        for (size_t i = 0; i < queued_job->job->component_count; i++)
            known->nodes[i] = arena_strdup(coming->pool, opening.placements[i]->nodes);
    }
    return known;
}

static struct occupancy *add_booking(const struct queued_job *queued_job, struct opening opening)
{
    struct core *core = queued_job->core;
    const struct job *job = queued_job->job;
    struct occupancy *occupancy =
        occupancy_new(core->machine, opening.placements, job->component_count, job->status.uid);
    occupancy->start = opening.start;
    occupancy->end = MIN(queued_job_lookahead(queued_job, opening.start).end, opening.start + TIMELINE_YEAR);
    occupancy->rank = queued_job->rank;
    occupancy->preemptibility = preemptibility_of(core, job, queued_job->partition);
    timeline_add(core->timeline, occupancy);
    core->sched->stats.bookings++;
    return occupancy;
}

uint32_t backfill_book(const struct queued_job *queued_job, struct opening opening)
{
    add_booking(queued_job, opening);
    return ++expect(queued_job, opening)->bookings;
}

int64_t backfill_floor(const struct queued_job *queued_job)
{
    const struct core *core = queued_job->core;
    int64_t floor = core->now;
    if (core->conf->scheduler_type != SCHEDULER_BACKFILL)
        EACH_ITEM (const struct occupancy, booking, core->timeline->bookings)
            if (booking->rank.partition == queued_job->rank.partition &&
                rank_compare(&booking->rank, &queued_job->rank) <= 0)
                floor = MAX(floor, booking->start);
    return floor;
}

/* A job that is booked in another of its partitions is booked again only for a better time. */
static int64_t last_useful_start(const struct queued_job *queued_job, const struct expectation *known)
{
    const struct core *core = queued_job->core;
    uint32_t window = core->conf->scheduler.window;
    int64_t last = window ? core->now + (int64_t)window * 60 : INT64_MAX;
    return known && known->bookings >= job_multiplicity(queued_job->job) ? MIN(last, known->start - 1) : last;
}

/* NULL for a job that precedents do not bind. */
static GArray *precedents_of(const struct queued_job *queued_job)
{
    GHashTable *all = queued_job->core->sched->backfill->precedents;
    void *shape = GSIZE_TO_POINTER(queued_job->job->components[0].spec->shape->number);
    if (!queued_job_is_plain(queued_job) || queued_job->job->queued->sibling)
        return NULL;
    if (!g_hash_table_contains(all, shape))
        g_hash_table_insert(all, shape, g_array_new(false, false, sizeof(struct precedent)));
    return g_hash_table_lookup(all, shape);
}

/* When the search for a job's opening can begin. */
static int64_t first_useful_start(const struct queued_job *queued_job, const struct lane *lane,
                                  const GArray *precedents)
{
    int64_t first = MAX(backfill_floor(queued_job),
                        lane->booked_round == queued_job->core->sched->stats.rounds ? lane->booked_start : 0);
    for (size_t i = 0; precedents && i < precedents->len; i++) {
        const struct precedent *earlier = &g_array_index(precedents, struct precedent, i);
        if (earlier->partition == queued_job->rank.partition && earlier->minutes <= queued_job->minutes)
            first = MAX(first, earlier->start);
    }
    return first;
}

static void note_booked(const struct core *core, const struct entry *entry, int64_t start)
{
    entry->lane->booked_round = core->sched->stats.rounds;
    entry->lane->booked_start = start;
}

static int64_t confirm(const struct queued_job *queued_job, const struct entry *entry, const struct firm_booking *firm)
{
    const Placement *nodes = &(Placement){.nodes = firm->nodes};
    expect(queued_job, (struct opening){firm->occupancy->start, &nodes})->bookings = 1;
    walk_follow(&queued_job->core->sched->backfill->walk, entry);
    note_booked(queued_job->core, entry, firm->occupancy->start);
    return firm->occupancy->start;
}

/* Gives the time for which the job was booked, or INT64_MAX. */
static int64_t book_entry(struct core *core, const struct entry *entry)
{
    struct backfill *backfill = core->sched->backfill;
    core->timeline->work += STEPS_PER_VISIT;
    if (!backfill_limits_admits(backfill->backfill_limits, &backfill->walk, entry) ||
        limit_reason(core, entry->job, entry_partition(entry)))
        return INT64_MAX;
    struct queued_job queued_job = queued_job_of(core, entry->job, entry->rank, true);
    queued_job.fewest_nodes = true;
    bool may_book = queued_job_may_book(&queued_job);
    backfill_limits_spend(backfill->backfill_limits, core->conf, entry);
    if (!may_book && !backfill->awaited)
        return INT64_MAX;
    const struct firm_booking *firm = firm_find(core, entry->job);
    if (firm)
        return confirm(&queued_job, entry, firm);

    const uint64_t work_before = core->timeline->work;
    g_autoptr(arena) pool = arena_new();
    const struct expectation *known = g_hash_table_lookup(backfill->coming.by_serial, &entry->rank.serial);
    GArray *precedents = precedents_of(&queued_job);
    int64_t from = first_useful_start(&queued_job, entry->lane, precedents);
    struct opening opening = earliest_opening(&queued_job, from, last_useful_start(&queued_job, known), pool);
    if (opening.placements || known)
        walk_follow(&backfill->walk, entry);
    if (!opening.placements)
        return INT64_MAX;
    note_booked(core, entry, opening.start);
    if (precedents && opening.start > from)
        g_array_append_vals(precedents,
                            &(struct precedent){queued_job.rank.partition, queued_job.minutes, opening.start}, 1);
    if (!may_book) {
        expect(&queued_job, opening);
        return INT64_MAX;
    }
    uint32_t tasks = MIN(job_multiplicity(entry->job), core->conf->scheduler.max_tasks_booked);
    struct occupancy *booking = add_booking(&queued_job, opening);
    firm_consider(core, entry, booking, opening.placements[0]->nodes, core->timeline->work - work_before);
    backfill->walk.stays = ++expect(&queued_job, opening)->bookings < tasks;
    return opening.start;
}

bool backfill_clears(struct core *core, const struct rank *rank, int64_t time, uint64_t until)
{
    for (const struct entry *entry; (entry = walk_next(&core->sched->backfill->walk, rank));)
        if (book_entry(core, entry) < time || core->timeline->work >= until)
            return false;
    return true;
}

bool backfill_conclude(struct core *core, uint64_t until)
{
    struct backfill *backfill = core->sched->backfill;
    if (!backfill->awaited)
        return true;
    if (!backfill_clears(core, NULL, 0, until))
        return false;
    expectations_free(&backfill->shown);
    backfill->shown = backfill->coming;
    backfill->coming = (struct expectations){0};
    backfill->shown_changes = backfill->changes;
    backfill->shown_until_ms = core->now_ms + (core->now_ms - backfill->begun_ms) * SHELF_LIFE;
    backfill->is_whole = true;
    backfill->awaited = false;
    requests_wake(core, backfill);
    return true;
}

bool backfill_await(struct core *core, struct request *request, bool needs_bookings)
{
    struct sched *sched = core->sched;
    struct backfill *backfill = sched->backfill;
    bool is_current = backfill->is_whole && backfill->shown_changes == core->sched_needs.changes;
    bool has_waited = request->held_until_ms != 0;
    if (sched->stats.queued == 0 || is_current || has_waited ||
        (!needs_bookings && core->now_ms < backfill->shown_until_ms))
        return false;
    backfill->awaited = true;
    return request_hold(core, request, backfill, MAX_WAIT_MS);
}

bool backfill_is_awaited(const struct backfill *backfill)
{
    return backfill->awaited;
}

const struct expectation *backfill_expectation(const struct core *core, const struct job *job)
{
    return job->queued ? g_hash_table_lookup(core->sched->backfill->shown.by_serial, &job->status.serial) : NULL;
}

uint32_t *backfill_scratch(struct backfill *backfill)
{
    return backfill->scratch;
}
