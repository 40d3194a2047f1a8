/* For commands that make their own requests in sacctmgr's language. */
#pragma once

#include "common/base/arena.h"
#include "proto/admin.pb-c.h"

/* NAME=VALUE. Borrows both. */
Term *term_equal(arena *pool, const char *name, const char *value);
