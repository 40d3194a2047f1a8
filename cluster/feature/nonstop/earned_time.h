/* Settling a job's losses, and the time that it earns by them. */
#pragma once

#include "cluster/run/loss.h"

void loss_drop(struct core *core, struct job *job, Loss *loss);

void loss_want_replacement(struct core *core, struct job *job, Loss *loss);

void loss_note_replacement(struct core *core, struct job *job, Loss *loss, const char *node);

/* The minutes by which the job may still extend its time limit. */
uint32_t loss_earned_minutes(const struct core *core, const struct job *job);

/* Does so, by no more than that. Fails as allocation_affords_limit does. */
bool loss_extend_limit(struct core *core, struct job *job, uint32_t minutes, GError **err);
