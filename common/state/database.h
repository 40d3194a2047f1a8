/* What dbd and "skerry restore" must agree on. */
#pragma once

#define DEFAULT_DATABASE "slurm_acct_db"

/* The key of the advisory lock that is held by whoever writes to the database. */
#define DATABASE_LOCK "1936418162, 1"
