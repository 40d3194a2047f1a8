/* Waiting for a system that is starting. */
#pragma once

#include "cli/system/system.h"

/* From now on, a signal to end this command makes the current or next wait fail, so that it can clean up. */
void wait_defer_signals(void);

/* Whether something is so yet. If not, its error says what is missing. */
typedef bool condition(struct system *system, const void *subject, GError **err);

/* Fails as soon as a service that this command started has ended, and otherwise after a minute. */
bool wait_until(struct system *system, condition *holds, const void *subject, GError **err);
