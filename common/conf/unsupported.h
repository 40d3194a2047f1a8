/* What Skerry makes of the keys that have no row in its tables. */
#pragma once

#include <stdbool.h>

#include "common/conf/reader.h"

enum unsupported_kind {
    UNSUPPORTED_OBSOLETE,
    UNSUPPORTED_NEEDLESS, /* it tunes a part of Slurm that Skerry does not have */
    UNSUPPORTED_LACKING,
    UNSUPPORTED_UNSAFE, /* ignoring it would let users past a barrier that the site has asked for */
};

struct unsupported_keys {
    enum unsupported_kind kind;
    const char *keys;   /* a comma list */
    const char *advice; /* or NULL */
};

/* The last has no keys. */
extern const struct unsupported_keys unsupported_keys[];

/* "is obsolete", and so on. */
const char *unsupported_phrase(enum unsupported_kind kind);

/* "FastSchedule is obsolete: ...". The caller frees it. NULL for a value such as "none", which asks for nothing. */
char *unsupported_describe(struct conf_pair pair, bool *unsafe);
