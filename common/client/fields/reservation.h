/* The fields of a reservation. The getters' rows are Reservations. */
#pragma once

#include "common/client/table/field.h"
#include "proto/reservation.pb-c.h"

struct cell reservation_cell_state(const void *row, const struct field_scope *scope);
struct cell reservation_cell_duration(const void *row, const struct field_scope *scope);

/* The keys of "scontrol show reservation", which sinfo's JSON has too. */
extern const struct field reservation_fields[];
