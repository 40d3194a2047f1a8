/* A batch job's script: from a file, from standard input, or made around a command. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

struct script {
    const char *text;
    const char *name; /* the job's, unless an option says otherwise */
    const char *path; /* absolute; NULL unless it is a file */
};

/* A NULL path means standard input. A byte order mark and CRLF line ends are dropped. */
bool script_read(const char *path, struct script *script, arena *pool, GError **err);

struct script script_wrap(const char *command, arena *pool);
