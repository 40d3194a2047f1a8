/* Chooses a step's nodes among its job's, how many tasks each runs, and which ranks those have. */
#pragma once

#include "cluster/request/step/room.h"

/* Fills the view's shares and task count, with ranks from first_rank. False, saying what is short, if the rooms
 * cannot hold the step. */
bool layout_step(StepView *view, const struct demand *demand, struct room *rooms, uint32_t first_rank, arena *pool,
                 GError **err);
