#include "common/client/fields/reservation.h"

#include "common/client/table/json.h"

struct cell reservation_cell_state(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const Reservation *)row)->has_held_since ? "ACTIVE" : "INACTIVE");
}

struct cell reservation_cell_duration(const void *row, const struct field_scope *scope)
{
    const Reservation *reservation = row;
    int64_t seconds = reservation->end_time - reservation->start_time;

    return cell_worded(cell_seconds(seconds), arena_adopt(scope->pool, duration_format(seconds, DURATION_FULL)));
}

static struct cell get_cpus(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_number((int64_t)tres_count(TRES_LIST((const Reservation *)row, resources), "cpu"));
}

static struct cell get_resources(const void *row, const struct field_scope *scope)
{
    return cell_text(arena_printf(scope->pool, "cpu=%" G_GINT64_FORMAT, get_cpus(row, scope).number));
}

static struct cell get_flags(const void *row, const struct field_scope *scope)
{
    const char *flags = ((const Reservation *)row)->flags;

    return scope->json ? cell_json_list(flags, scope->pool) : cell_text(flags);
}

#define NONE .unset = "(null)"

const struct field reservation_fields[] = {
    {"ReservationName", STORED("name"), JSON("name")},
    {"StartTime", STORED_AS(TIME, "start_time")},
    {"EndTime", STORED_AS(TIME, "end_time")},
    {"Duration", .get = reservation_cell_duration},
    {"Nodes", NEW_LINE, STORED("nodes"), JSON_TEXT("node_list")},
    {"NodeCnt", STORED("node_count"), JSON("node_count")},
    {"CoreCnt", .get = get_cpus, JSON("core_count")},
    {"Features", STORED("features"), NONE, JSON_TEXT("features")},
    {"PartitionName", STORED("partition"), NONE, JSON_TEXT("partition")},
    {"Flags", .get = get_flags, .unset = ""},
    {"TRES", NEW_LINE, .get = get_resources},
    {"Users", NEW_LINE, STORED("users"), NONE, JSON_TEXT("users")},
    {"Groups", NONE, JSON_TEXT("groups")},
    {"Accounts", STORED("accounts"), NONE, JSON_TEXT("accounts")},
    {"Licenses", NONE, JSON_TEXT("licenses")},
    {"State", .get = reservation_cell_state},
    {"BurstBuffer", NONE},
    {"Watts", .unset = "n/a"},
    {"MaxStartDelay", NEW_LINE, NONE},
    {0},
};
