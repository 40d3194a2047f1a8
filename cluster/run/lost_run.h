/* A run whose node fell silent is charged up to the node's last word. The time from then until the node was given up
 * stays in doubt, with its cost reserved, and is charged if the node comes back and says that the run went on. */
#pragma once

#include "cluster/run/step.h"
#include "common/policy/people.h"

/* For a node step that is about to be given up, and then for its step once that is concluded. */
void lost_run_await(struct core *core, const struct node_step *node_step);
void lost_run_keep_step(const struct step *step);

/* At the end of any run: after its segments are settled, and before it gives back its draws. */
void lost_run_open(struct core *core, struct job *job);

/* As a job moves on from its run, so that dbd's rows for that can still be corrected. */
void lost_run_keep_job(struct core *core, const struct job *job);

/* For a result that no step is waiting for. False if it comes too soon to be taken, so that the node must repeat it. */
bool lost_run_take_result(struct core *core, const StepResult *result);

/* Gives up for good whatever the node no longer holds. */
void lost_run_note_hello(struct core *core, const char *node, const NodeHello *hello);

/* Renames those who pay, from the people of another dbd's map, which may be NULL. */
void lost_runs_carry_over(struct core *core, const people *before);
