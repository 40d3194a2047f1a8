/* Brings a database up to the schema in sql/, whose files are built into the program. */
#pragma once

#include "dbd/db/db.h"

struct migration {
    int version;
    const char *name;
    const char *script;
};

/* In order, and ended by one without a script. */
extern const struct migration migrations[];

/* Applies those that the database lacks, in the caller's transaction. ERR__UNSUPPORTED if a later release has
 * migrated it. */
bool migrate(db *conn, GError **err);
