/* What dbd, the reader of slurmdbd.conf and "skerry restore" must agree on. */
#pragma once

#include <stdbool.h>

#define DEFAULT_DATABASE "slurm_acct_db"

/* The key of the advisory lock that is held by whoever writes to the database. */
#define DATABASE_LOCK "1936418162, 1"

/* NULL or 0 leaves a setting to libpq. A host that starts with a slash is the folder of a socket. Of several
 * hosts, with commas between, only one that is writable will do. */
struct db_settings {
    const char *host;
    unsigned port;
    const char *database;
    const char *user;
    const char *password;

    /* Only one such connection to a database can be open, from any host; another fails with ERR__DISABLED. The server
     * closes it when it has been idle for ten seconds. */
    bool exclusive;
};
