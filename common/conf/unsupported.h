/* The keys, options and values that Slurm has, up to its release 24.11, and that have no row in Skerry's tables.
 *
 * One is harmless to lose if it only tunes a daemon, a log, or when and where a job starts; or if what it would allow
 * is refused by name when someone asks for it. It is unsafe if its loss would open data, destroy it or change what a
 * job gets, and then no daemon starts. */
#pragma once

#include "common/conf/setting.h"

enum unsupported_kind {
    UNSUPPORTED_ALWAYS, /* it asks for what Skerry does anyway */
    UNSUPPORTED_OBSOLETE,
    UNSUPPORTED_NEEDLESS, /* it tunes a part of Slurm that Skerry does not have */
    UNSUPPORTED_LACKING,
    UNSUPPORTED_UNSAFE,
};

struct unsupported_names {
    enum unsupported_kind kind;
    const char *names;  /* a comma list of keys; or, with a key, of its options or values */
    const char *advice; /* an unsafe row must have some */
    const char *key;
    const char *idle_values; /* those with which these keys ask for nothing, if not "none", "no" and the like */
};

/* A kind of file or line. */
struct unsupported_place {
    const char *title;
    const struct setting *table;
    const struct unsupported_names *rows; /* the last has no names */
};

/* The last has no title. */
extern const struct unsupported_place unsupported_places[];
