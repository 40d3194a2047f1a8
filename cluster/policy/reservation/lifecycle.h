/* A reservation's life: it is stored, begins, ends or recurs, and is accounted for the time that it holds its nodes. */
#pragma once

#include "cluster/policy/reservation/calendar.h"
#include "common/policy/people.h"

/* Adds a reservation that has been checked, or replaces the one of its name. Copies the record. */
void reservation_put(struct core *core, const Reservation *record);
void reservation_remove(struct core *core, struct reservation *reservation);

/* Tells dbd again of those that hold their nodes. */
void reservations_repeat(struct core *core);

/* Begins and ends those that are due. */
void reservations_review(struct core *core);

/* Puts their users into the names of the policy's map, from those of another site's, or of none. */
void reservations_carry_over(struct core *core, const people *before);
