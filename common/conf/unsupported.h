/* What Skerry makes of the keys that have no row in its tables. */
#pragma once

#include <stdbool.h>

#include "common/conf/reader.h"

enum foreign_kind {
    FOREIGN_OBSOLETE,
    FOREIGN_NEEDLESS, /* it tunes a part of Slurm that Skerry does not have */
    FOREIGN_LACKING,
    FOREIGN_UNSAFE, /* ignoring it would let users past a barrier that the site has asked for */
};

struct foreign_keys {
    enum foreign_kind kind;
    const char *keys;   /* a comma list */
    const char *advice; /* or NULL */
};

/* The last has no keys. */
extern const struct foreign_keys foreign_keys[];

/* "is obsolete", and so on. */
const char *foreign_verdict(enum foreign_kind kind);

/* "FastSchedule is obsolete: ...". The caller frees it. NULL for a value such as "none", which asks for nothing. */
char *foreign_describe(struct conf_pair pair, bool *unsafe);
