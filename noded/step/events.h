/* The shepherd's event loop. A shepherd's code is sequential, and where it has to wait it calls events_wait, which goes
 * on handling orders, children and streams meanwhile. */
#pragma once

#include "noded/step/step.h"

#define WAIT_FOR_EVER UINT64_MAX

bool events_open(struct step *step, GError **err);

/* Returns true once condition holds, or false when the time is up. */
typedef bool (*step_condition)(const struct step *step);
bool events_wait(struct step *step, step_condition condition, uint64_t milliseconds);

/* Waits for one round of events, but not past a deadline in uv_now's terms. False if that has passed. */
bool events_turn(struct step *step, uint64_t deadline);
uint64_t events_deadline(const struct step *step, uint64_t milliseconds);
