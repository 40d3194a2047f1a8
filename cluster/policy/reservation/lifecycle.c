#include "cluster/policy/reservation/lifecycle.h"

#include "cluster/base/outbox.h"
#include "cluster/base/part.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/node/billing.h"
#include "cluster/node/resources.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/reservation/access.h"
#include "cluster/policy/reservation/flags.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"

static void reservation_free(void *item)
{
    struct reservation *reservation = item;
    bitmap_free(reservation->nodes);
    arena_free(reservation->pool);
}

/* It passes over nodes that slurm.conf no longer has. */
static struct reservation *reservation_new(const struct core *core, const Reservation *record)
{
    arena *pool = arena_new();
    struct reservation *reservation = ARENA_NEW(pool, struct reservation, 1);
    *reservation =
        (struct reservation){pb_copy(pool, record), .nodes = bitmap_new(core->machine->node_count), pool, core};
    reservation_parse_flags(record->flags, &reservation->flags, NULL);
    reservation->period = reservation_period(reservation->flags);
    g_autoptr(GPtrArray) names = hostlist_expand(record->nodes, NULL);
    EACH_ITEM (const char, name, names)
        if (machine_node(core->machine, name))
            bitmap_set(reservation->nodes, machine_node(core->machine, name)->index);
    struct tres_list resources =
        resources_tracked(core->conf, resources_of_nodes(core->machine, reservation->nodes, pool), pool);
    TRES_STORE(reservation->record, resources, resources);
    PB_SET(reservation->record, node_count, bitmap_count(reservation->nodes));
    return reservation;
}

static void store(struct core *core, const struct reservation *reservation)
{
    batch_put(core->batch, RECORD_RESERVATION, batch_number_key(core->batch, reservation->record->id),
              reservation->record);
}

static struct tres_list resources_with_billing(const struct core *core, const struct reservation *reservation)
{
    const Reservation *record = reservation->record;
    arena *pool = core->batch->pool;
    struct tres_list resources = {0};
    for (size_t i = 0; i < record->n_resources; i++)
        tres_set(pool, &resources, record->resources[i]->name, record->resources[i]->count);
    for (size_t i = 0; i < core->machine->node_count; i++)
        if (bitmap_test(reservation->nodes, i))
            tres_add(pool, &resources, "billing", billing_of_node(core, &core->machine->nodes[i]));
    return resources;
}

/* Tells dbd of the present stretch, with its end as that is now foreseen. */
static void account(struct core *core, const struct reservation *reservation, int64_t end_time)
{
    const Reservation *record = reservation->record;
    ReservationPeriod reservation_period = RESERVATION_PERIOD__INIT;
    reservation_period.id = record->id;
    reservation_period.name = record->name;
    reservation_period.start_time = record->held_since;
    reservation_period.end_time = MAX(end_time, record->held_since);
    reservation_period.nodes = record->nodes;
    reservation_period.maintenance = (reservation->flags & RESERVATION_MAINT) != 0;
    struct tres_list resources = resources_with_billing(core, reservation);
    TRES_STORE(&reservation_period, resources, resources);
    reservation_add_payers(core, &reservation_period, record->users, record->accounts, core->batch->pool);
    Change change = CHANGE__INIT;
    change.reservation_period = &reservation_period;
    outbox_add(core, &change);
}

static void reconsider_its_jobs(struct core *core, const char *name)
{
    EACH_VALUE (struct job, job, core->jobs->active)
        if (g_strcmp0(job_spec(job)->reservation, name) == 0)
            job_reconsider(core, job);
    core->calendar->next_review = 0;
    core_need_pass(core);
}

void reservation_put(struct core *core, const Reservation *record)
{
    GPtrArray *all = core->calendar->reservations;
    struct reservation *fresh = reservation_new(core, record);
    struct reservation *old = calendar_find(core, record->name);
    unsigned place = all->len;
    if (old && old->record->has_held_since)
        account(core, old, core->now);
    if (old && g_ptr_array_find(all, old, &place))
        g_ptr_array_remove_index(all, place);
    g_ptr_array_insert(all, (int)place, fresh);
    fresh->record->has_held_since = false;
    fresh->record->changed_at = core->now;
    fresh->record->has_changed_at = true;
    store(core, fresh);
    reconsider_its_jobs(core, fresh->record->name);
    reservations_review(core);
}

static void forget(struct core *core, struct reservation *reservation)
{
    batch_delete(core->batch, RECORD_RESERVATION, batch_number_key(core->batch, reservation->record->id));
    g_ptr_array_remove(core->calendar->reservations, reservation);
    core->sched_needs.reasons = true;
}

void reservation_remove(struct core *core, struct reservation *reservation)
{
    if (reservation->record->has_held_since)
        account(core, reservation, core->now);
    forget(core, reservation);
}

static bool reservation_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                                GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const Reservation *record = pb_unpack(pool, &reservation__descriptor, value, err);
    if (record)
        g_ptr_array_add(core->calendar->reservations, reservation_new(core, record));
    return record != NULL;
}

/* Whether it is still to hold its nodes, now or later. */
static bool advance(struct core *core, struct reservation *reservation)
{
    Reservation *record = reservation->record;
    while (record->start_time <= core->now) {
        if (!record->has_held_since) {
            PB_SET(record, held_since, MAX(record->start_time, record->changed_at));
            account(core, reservation, record->end_time);
            store(core, reservation);
        }
        if (record->end_time > core->now)
            return true;
        if (!reservation->period)
            return false;
        record->has_held_since = false;
        const struct span next = reservation_occurrence(reservation, record->end_time);
        if (!record->has_first_start) {
            PB_SET(record, first_start, record->start_time);
            PB_SET(record, first_end, record->end_time);
        }
        record->start_time = next.start;
        record->end_time = next.end;
        store(core, reservation);
    }
    return true;
}

void reservations_repeat(struct core *core)
{
    EACH_ITEM (const struct reservation, reservation, core->calendar->reservations)
        if (reservation->record->has_held_since)
            account(core, reservation, reservation->record->end_time);
}

void reservations_review(struct core *core)
{
    struct calendar *calendar = core->calendar;
    if (core->now < calendar->next_review)
        return;
    for (size_t i = calendar->reservations->len; i-- > 0;)
        if (!advance(core, calendar->reservations->pdata[i]))
            forget(core, calendar->reservations->pdata[i]);
    calendar->next_review = calendar_next_change(core, core->now);
    core_need_pass(core);
}

static int64_t reservations_next_wake(const struct core *core)
{
    return core->calendar->next_review > INT64_MAX / 1000 ? INT64_MAX : core->calendar->next_review * 1000;
}

static bool settle(struct core *core)
{
    reservations_review(core);
    return false;
}

static const char *persons_of(const struct core *core, const people *before, const char *users, arena *pool)
{
    g_autoptr(GPtrArray) items = list_split(users);
    g_autoptr(GPtrArray) persons = g_ptr_array_new();
    EACH_ITEM (const char, user, items)
        g_ptr_array_add(persons, (char *)identity_carry_over(core, before, user, pool));
    return arena_adopt(pool, list_join(persons));
}

void reservations_carry_over(struct core *core, const people *before)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    EACH_ITEM (const struct reservation, reservation, core->calendar->reservations) {
        Reservation *record = pb_copy(pool, reservation->record);
        record->users = record->users ? persons_of(core, before, record->users, pool) : NULL;
        if (g_strcmp0(record->users, reservation->record->users) == 0)
            continue;
        /* The period that this closes is told in the new names too. */
        ((Reservation *)reservation->record)->users = g_intern_string(record->users);
        g_ptr_array_add(changed, record);
    }
    EACH_ITEM (const Reservation, record, changed)
        reservation_put(core, record);
}

static void init(struct core *core)
{
    struct calendar *calendar = core->calendar = g_new0(struct calendar, 1);
    calendar->reservations = g_ptr_array_new_with_free_func(reservation_free);
}

static void free_state(struct core *core)
{
    struct calendar *calendar = core->calendar;
    g_ptr_array_unref(calendar->reservations);
    g_free(calendar);
}

static const struct record_row records[] = {
    {RECORD_RESERVATION, reservation_restore},
    {0},
};

const struct part reservation_part = {
    .init = init,
    .free = free_state,
    .records = records,
    .settle = settle,
    .next_wake = reservations_next_wake,
};
