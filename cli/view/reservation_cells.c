#include "cli/view/reservation_cells.h"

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
