/* The controller's time. It is set from the wall clock once, and from then on follows the time since the host's boot,
 * so that stepping the wall clock changes no job's limit or charge. If the step was a correction, dbd's clock will
 * agree with it, and the controller then follows. */
#pragma once

#include "cluster/core/core.h"

/* As core_new, at the time of this host. */
struct core *clock_new_core(const struct conf *conf, GError **err);

int64_t clock_now_ms(const struct core *core);

/* It begins zeroed. */
struct clock_watch {
    bool has_warned;
    int64_t agreed_since_ms; /* after the boot; 0 while dbd does not agree with a step */
};

/* The step that the core's time must now take, in whole seconds' worth of milliseconds; usually 0. */
int64_t clock_hear_dbd(struct clock_watch *watch, const struct core *core, const DbdBeacon *beacon);
