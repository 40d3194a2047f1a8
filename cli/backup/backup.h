/* The two things that can be backed up and restored. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

struct backup {
    const char *file;
    const char *dbd_conf;
    arena *pool;
};

typedef bool backup_action(const struct backup *backup, GError **err);

backup_action controller_back_up, controller_restore;
backup_action database_back_up, database_restore;
