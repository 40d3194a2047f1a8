/* scontrol create, update, delete and show reservation, and sinfo -T. */
#include <string.h>

#include "cluster/job/table.h"
#include "cluster/node/timeline.h"
#include "cluster/policy/audit.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/access.h"
#include "cluster/policy/reservation/choose.h"
#include "cluster/policy/reservation/flags.h"
#include "cluster/policy/reservation/lifecycle.h"
#include "cluster/request/handlers.h"
#include "common/text/timestamp.h"

enum {
    MAX_RESERVATIONS = 1000,
    MAX_NAME_LENGTH = 100,
    LATE_SECONDS = 600, /* a start that is no further in the past than this means now */
    MAX_YEARS = 50,
};

static bool change_times(const struct core *core, struct reservation *draft, const Reservation *asked, GError **err)
{
    Reservation *record = draft->record;
    int64_t length = record->end_time - record->start_time, horizon = core->now + (int64_t)MAX_YEARS * TIMELINE_YEAR;
    if (asked->has_end_time && asked->has_minutes)
        return error_set(err, ERR__BAD_INPUT, "a reservation takes an EndTime or a Duration, not both");
    if (asked->has_start_time && asked->start_time != record->start_time) {
        if (record->has_held_since)
            return error_set(err, ERR__BAD_INPUT, "cannot move its start: it has begun");
        if (asked->start_time < core->now - LATE_SECONDS || asked->start_time > horizon)
            return error_set(err, ERR__BAD_INPUT, "its StartTime is in the past, or over %d years away", MAX_YEARS);
        PB_SET(record, start_time, MAX(asked->start_time, core->now));
    }
    if (!record->has_start_time || (!length && !asked->has_end_time && !asked->has_minutes))
        return error_set(err, ERR__BAD_INPUT, "a reservation needs a StartTime, and an EndTime or a Duration");
    if (asked->has_minutes)
        length = asked->minutes == UNLIMITED ? TIMELINE_YEAR : (int64_t)asked->minutes * 60;
    PB_SET(record, end_time, PB_GET(asked, end_time, record->start_time + length));
    if (record->end_time <= MAX(record->start_time, core->now) || record->end_time > horizon)
        return error_set(err, ERR__BAD_INPUT, "it must end after it starts, in the next %d years", MAX_YEARS);
    /* An occurrence may be an hour too long, on the day that the clock goes back. */
    if (record->has_first_start && !asked->has_start_time && !asked->has_end_time && !asked->has_minutes &&
        !asked->flags)
        return true;
    record->has_first_start = record->has_first_end = false;
    return !draft->period || record->end_time - record->start_time <= draft->period ||
           error_set(err, ERR__BAD_INPUT, "it cannot last longer than the time between its starts");
}

static bool change_lists(const struct core *core, struct reservation *draft, const Reservation *asked, GError **err)
{
    Reservation *record = draft->record;
    arena *pool = draft->pool;
    const char *flags = asked->flags ? arena_adopt(pool, g_ascii_strup(asked->flags, -1)) : NULL;
    const char *accounts = asked->accounts ? arena_adopt(pool, g_ascii_strdown(asked->accounts, -1)) : NULL;
    if (!reservation_change_list(&record->users, asked->users, pool, err) ||
        !reservation_change_list(&record->accounts, accounts, pool, err) ||
        !reservation_change_list(&record->flags, flags, pool, err) ||
        !reservation_parse_flags(record->flags, &draft->flags, err))
        return false;
    draft->period = reservation_period(draft->flags);
    if (!record->users && !record->accounts)
        return error_set(err, ERR__BAD_INPUT, "a reservation needs Users or Accounts");
    return !accounts || reservation_check_accounts(core, record->accounts, err);
}

/* Nodes that are named, or all of a partition's. */
static bool name_nodes(const struct core *core, struct reservation *draft, const char *names, GError **err)
{
    g_autoptr(bitmap) named = machine_parse_nodes(core->machine, names, err);
    if (!named)
        return false;
    bool is_all = g_ascii_strcasecmp(names, "ALL") == 0;
    if (is_all && draft->record->partition)
        bitmap_and(named, machine_partition(core->machine, draft->record->partition)->nodes);
    bitmap_clear_all(draft->nodes);
    bitmap_or(draft->nodes, named);
    draft->flags &= ~RESERVATION_ALL_NODES;
    draft->flags |= RESERVATION_SPEC_NODES | (is_all ? RESERVATION_ALL_NODES : 0);
    return true;
}

static bool change_nodes(struct core *core, struct reservation *draft, const Reservation *asked, GError **err)
{
    Reservation *record = draft->record;
    const struct partition *usual = machine_default_partition(core->machine);
    record->partition = asked->partition ? asked->partition : record->partition;
    record->features = asked->features ? asked->features : record->features;
    if (asked->nodes && (asked->has_node_count || asked->features))
        return error_set(err, ERR__BAD_INPUT, "a reservation takes Nodes, or else NodeCnt and Features");
    if (asked->has_node_count)
        draft->flags &= ~(RESERVATION_SPEC_NODES | RESERVATION_ALL_NODES);
    bool is_counted = !asked->nodes && !(draft->flags & RESERVATION_SPEC_NODES) &&
                      (asked->has_node_count || asked->features || asked->partition || asked->has_start_time);
    if (is_counted && !record->partition)
        record->partition = usual ? usual->conf->name : "";
    if (record->partition && !machine_partition(core->machine, record->partition))
        return error_set(err, ERR__INVALID_PARTITION, "there is no partition \"%s\"", record->partition);
    uint32_t count = is_counted ? PB_GET(asked, node_count, record->node_count) : 0;
    if ((asked->nodes && !name_nodes(core, draft, asked->nodes, err)) ||
        !reservation_choose_nodes(core, draft, count, err))
        return false;
    record->nodes = machine_fold_nodes(core->machine, draft->nodes, draft->pool);
    return (!bitmap_is_empty(draft->nodes) && (count || !asked->has_node_count)) ||
           error_set(err, ERR__BAD_INPUT, "a reservation needs Nodes or a NodeCnt");
}

static bool check_name(const char *name, GError **err)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.+:@");
    return (length > 0 && length <= MAX_NAME_LENGTH && !name[length]) ||
           error_set(err, ERR__BAD_INPUT, "a name has 1 to %d letters, digits and any of -_.+:@", MAX_NAME_LENGTH);
}

/* NULL for no reservation. */
static const struct conf_pair *list_settings(const struct core *core, const Reservation *record, arena *pool)
{
    if (!record)
        return NULL;
    const struct conf_pair pairs[] = {
        {"StartTime", arena_adopt(pool, timestamp_format_in_zone(core->time_zone, record->start_time))},
        {"EndTime", arena_adopt(pool, timestamp_format_in_zone(core->time_zone, record->end_time))},
        {"Nodes", record->nodes},
        {"PartitionName", record->partition},
        {"Features", record->features},
        {"Users", record->users},
        {"Accounts", record->accounts},
        {"Flags", record->flags},
        {0},
    };
    return arena_copy(pool, pairs, sizeof pairs);
}

/* Before the change is made. after is NULL if the reservation is deleted. */
static void audit(struct core *core, const struct request *request, const char *name, const Reservation *after)
{
    const struct reservation *old = calendar_find(core, name);
    const AuditEntry__Action action = !old    ? AUDIT_ENTRY__ACTION__ADD_RESERVATION
                                      : after ? AUDIT_ENTRY__ACTION__MODIFY_RESERVATION
                                              : AUDIT_ENTRY__ACTION__REMOVE_RESERVATION;
    audit_record(core, request->caller,
                 (struct audited){action, name, list_settings(core, old ? old->record : NULL, request->pool),
                                  list_settings(core, after, request->pool)});
}

/* Applies what is asked to a copy of the record, and keeps that only if all is well. */
static bool change(struct core *core, struct request *request, Reservation record, const bitmap *nodes, GError **err)
{
    const Reservation *asked = request->body;
    g_autoptr(bitmap) own_nodes = nodes ? bitmap_copy(nodes) : bitmap_new(core->machine->node_count);
    struct reservation draft = {&record, .nodes = own_nodes, request->pool, core};
    unsigned derived = 0;
    reservation_parse_flags(record.flags, &derived, NULL);
    if (!change_lists(core, &draft, asked, err) || !change_times(core, &draft, asked, err))
        return false;
    draft.flags |= derived & (RESERVATION_SPEC_NODES | RESERVATION_ALL_NODES);
    if (!record.name) {
        const char *holders = record.accounts ? record.accounts : record.users;
        record.name = arena_printf(request->pool, "%.*s_%u", (int)strcspn(holders, ","), holders, record.id);
    }
    if (!nodes && calendar_find(core, record.name))
        return error_set(err, ERR__BAD_INPUT, "there is a reservation \"%s\" already", record.name);
    if (!check_name(record.name, err) || !change_nodes(core, &draft, asked, err))
        return false;
    record.flags = reservation_format_flags(draft.flags, request->pool);
    audit(core, request, record.name, &record);
    reservation_put(core, &record);
    request->reply = arena_copy(request->pool, &record, sizeof record);
    return true;
}

bool handle_reservation_create(struct core *core, struct request *request, GError **err)
{
    if (core->calendar->reservations->len >= MAX_RESERVATIONS)
        return error_set(err, ERR__TOO_LARGE, "a cluster may have at most %d reservations", MAX_RESERVATIONS);
    Reservation record = RESERVATION__INIT;
    record.name = ((const Reservation *)request->body)->name;
    PB_SET(&record, id, core->record.last_reservation_id + 1);
    if (!change(core, request, record, NULL, err))
        return false;
    PB_SET(&core->record, last_reservation_id, record.id);
    core->record_changed = true;
    return true;
}

static struct reservation *require(const struct core *core, const struct request *request, GError **err)
{
    const char *name = ((const Reservation *)request->body)->name;
    struct reservation *found = calendar_find(core, name);
    if (!found)
        error_set(err, ERR__INVALID_RESERVATION, "there is no reservation \"%s\"", name ? name : "");
    return found;
}

bool handle_reservation_update(struct core *core, struct request *request, GError **err)
{
    const struct reservation *old = require(core, request, err);
    return old && change(core, request, *(Reservation *)pb_copy(request->pool, old->record), old->nodes, err);
}

bool handle_reservation_delete(struct core *core, struct request *request, GError **err)
{
    struct reservation *reservation = require(core, request, err);
    if (!reservation)
        return false;
    EACH_VALUE (const struct job, job, core->jobs->active)
        if (!job_is_ending(job) && g_strcmp0(job_spec(job)->reservation, reservation->record->name) == 0)
            return error_set(err, ERR__RESERVATION_IN_USE, "job %u is running in it", job_id(job));
    audit(core, request, reservation->record->name, NULL);
    reservation_remove(core, reservation);
    return true;
}

bool handle_reservation_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    ReservationPage *page = PB_NEW(request->pool, reservation_page);
    EACH_ITEM (const struct reservation, reservation, core->calendar->reservations)
        if (reservation_is_visible(core, reservation, request->caller))
            PB_ADD(request->pool, page, reservations, reservation->record);
    request->reply = page;
    return true;
}
