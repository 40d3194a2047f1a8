/* The extern step holds a node for a job: it runs the prolog before any other step, and the epilog after the last. */
#pragma once

#include "noded/step/step.h"

/* Its whole life. A failure is the node's, and goes into the result as a reason to drain it. */
void extern_step_run(struct step *step);

/* For any other step: waits for the prolog. If that has failed, waits for the controller to end the step. True if
 * the tasks are to start. */
bool extern_step_await_prolog(struct step *step);

/* Likewise, but without waiting for the controller. */
bool extern_step_is_ready(struct step *step);

/* For any step: whether its job has called savefile or cleanup, as far as this node can see. */
bool extern_step_has_cleanup(const struct step *step);
