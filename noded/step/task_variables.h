/* A task's environment. Nothing in it comes from the daemon's own. */
#pragma once

#include "common/job/environment.h"
#include "noded/step/step.h"

/* The variables that the job was submitted with, then those that describe the job, step, node and task. */
void task_variables_add(variables *set, const struct task *task);

/* What a login starts with: HOME, USER and the like. */
void task_variables_add_user(variables *set, const struct identity *user);

/* Emulated nodes belong to a private system, whose commands no standard PATH has. This puts them first. */
void task_variables_add_commands(variables *set, const struct step *step);

/* The job and its share of this node, for what runs outside its tasks. */
void task_variables_add_job(variables *set, const struct step *step);
