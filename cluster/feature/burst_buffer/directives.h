/* A job's #BB and #DW lines, parsed. */
#pragma once

#include <stdint.h>

#include "common/base/arena.h"
#include "common/base/error.h"

enum persistent_action {
    PERSISTENT_USE = 1 << 0,
    PERSISTENT_CREATE = 1 << 1, /* comes with PERSISTENT_USE */
    PERSISTENT_DESTROY = 1 << 2,
};

struct named_buffer {
    const char *name;
    unsigned actions; /* enum persistent_action */
    uint64_t size;    /* to create it with */
};

/* Both paths are file name patterns. */
struct transfer {
    bool is_out;
    bool is_directory;
    const char *buffer; /* a persistent one's name; NULL is the job's own */
    const char *inside;
    const char *outside;
};

/* Sizes are megabytes, as they were asked for. */
struct directives {
    uint64_t size; /* of the job's own buffer; 0 if it has none */
    const char *pool;
    struct named_buffer *named; /* each once */
    size_t named_count;
    struct transfer *transfers;
    size_t transfer_count;
};

/* In pool. NULL, with an error that quotes the line, if one is not valid. */
struct directives *directives_parse(const char *text, arena *pool, GError **err);

#define EACH_NAMED(name, directives) \
    for (const struct named_buffer *name = (directives)->named; \
         (name) && (name) < (directives)->named + (directives)->named_count; (name)++)
