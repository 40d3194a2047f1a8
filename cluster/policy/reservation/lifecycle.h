/* A reservation's life: it is stored, begins, ends or recurs, and is accounted for the time that it holds its nodes. */
#pragma once

#include "cluster/policy/reservation/calendar.h"

struct calendar *calendar_new(void);
void calendar_free(struct calendar *calendar);

/* Adds a reservation that has been checked, or replaces the one of its name. Copies the record. */
void reservation_put(struct core *core, const Reservation *record);
void reservation_remove(struct core *core, struct reservation *reservation);

bool reservation_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);

/* Tells dbd again of those that hold their nodes. */
void reservations_repeat(struct core *core);

/* Begins and ends those that are due. */
void reservations_review(struct core *core);
int64_t reservations_next_wake(const struct core *core); /* in milliseconds */
