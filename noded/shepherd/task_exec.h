/* What a task's process does between becoming the user and becoming the user's program. */
#pragma once

#include "common/base/error.h"

/* The body of a child_plan, whose context is a struct task. */
bool program_start(void *context, GError **err);
