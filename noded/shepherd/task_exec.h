/* What a task's process does between becoming the user and running the user's program: working directory, output files,
 * CPU binding, environment, task prologs and limits. */
#pragma once

#include "common/base/error.h"

/* The body of a child_spec, whose context is a struct task. */
bool task_exec(void *context, GError **err);
