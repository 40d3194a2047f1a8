/* Large scripts and environments, which a launch only names. They are fetched from the controller once, and the latest
 * are kept in memory, each for the one user whose job it came with. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/node.pb-c.h"
#include "proto/shepherd.pb-c.h"

/* launch takes each message, once it has become a whole STEP_LAUNCH. */
struct payloads *payloads_new(struct agent *agent, void (*launch)(void *agent, struct message *message));
void payloads_free(struct payloads *payloads);

/* Takes a STEP_LAUNCH_IN_PARTS and its pool. It replaces an earlier copy that is still waiting. */
void payloads_add_launch(struct payloads *payloads, struct message *message, arena *pool);

/* If the step's launch is waiting, the order follows it. */
void payloads_hold_order(struct payloads *payloads, const StepKey *key, const Order *order);

void payloads_take_chunk(struct payloads *payloads, const PayloadChunk *chunk);
