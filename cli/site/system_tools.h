/* What root would otherwise do by hand, in setting up a host. */
#pragma once

#include <sys/types.h>

#include "common/base/arena.h"
#include "common/base/error.h"

/* The output of a program that must succeed, in pool. The error has what it printed. */
const char *tool_run(arena *pool, const char *const *argv, GError **err);

/* Writes a file all at once, and says so on standard output. */
bool tool_write_file(const char *path, const char *text, mode_t mode, GError **err);
