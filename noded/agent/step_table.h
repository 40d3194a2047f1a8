/* The steps that this noded has launched. Each stays in the table until the controller has committed its result. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/shepherd.pb-c.h"

/* Finds the steps in the spool again: running, ended or lost. */
struct step_table *step_table_open(const struct agent *agent, GError **err);

/* Leaves the steps running. */
void step_table_close(struct step_table *table);

/* Does nothing if the step is in the table, or was in the last few minutes: the controller repeats launches. */
void step_table_launch(struct step_table *table, const Launch *launch);

/* An order to end a step that was never launched ends it there and then. False if the step is not in the table. */
bool step_table_send_order(struct step_table *table, const StepKey *key, const Order *order);

void step_table_forget(struct step_table *table, const StepKey *key);

/* Adds every key to hello, which borrows them. */
void step_table_list(const struct step_table *table, NodeHello *hello, arena *pool);

/* For just before a hello, which may tell of a reboot: the controller would then have to guess how long these ran. */
void step_table_send_losses(struct step_table *table);

/* Results are sent as steps end, and again with each call until they are forgotten. */
void step_table_repeat_results(struct step_table *table);
