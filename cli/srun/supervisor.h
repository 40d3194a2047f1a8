/* What srun does besides relaying: it answers signals, and follows what the controller says of the step. */
#pragma once

#include "cli/relay/background_call.h"
#include "cli/relay/relay.h"
#include "cli/srun/options.h"

enum {
    SUPERVISED_SIGNALS = 7
};

struct supervisor {
    relay *io;
    const struct srun_options *options;
    const char *cluster;
    const JobSignal *cancel; /* of the step, or of srun's own job */
    uint64_t timeout_ms;     /* with a controller that does not answer */

    uv_signal_t signals[SUPERVISED_SIGNALS];
    uint64_t interrupted_at;
    background_call *cancelling;
    background_call *watching;
    uv_poll_t watch;
    uv_timer_t deadline;
    bool step_ended;
};

/* The first five members are the caller's to fill. The struct must outlive the relay. */
void supervisor_start(struct supervisor *supervisor, const JobRef *step);

/* Waits for the controller to have the step's result, so that whatever follows srun comes after the step. */
void supervisor_await_result(struct supervisor *supervisor);

/* After relay_free. */
void supervisor_clear(struct supervisor *supervisor);
