/* What is amiss in configuration files. Reading goes on past each of these, so that one run can list them all. */
#pragma once

#include "common/base/arena.h"
#include "common/conf/reader.h"

/* From the mildest. */
enum finding_kind {
    FINDING_UNUSED,  /* a setting of Slurm's that is harmless to lose */
    FINDING_UNSAFE,  /* one whose loss would open data, destroy it or change what jobs get */
    FINDING_UNKNOWN, /* a key or option that neither Slurm nor Skerry has, and so most likely misspelt */
    FINDING_INVALID, /* a value that cannot be read */
};

struct finding {
    enum finding_kind kind;
    const char *place; /* FILE:LINE, or FILE */
    const char *key;   /* as written; NULL if it is about no one key */
    const char *text;  /* the place, and then what is amiss */
};

typedef struct findings {
    GPtrArray *items; /* struct finding, in the order of reading */
    arena *pool;
} findings;

findings *findings_new(void);
void findings_free(findings *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(findings, findings_free)

/* A line whose number is 0 stands for its whole file. If it has pairs, the finding is about the first. */
void findings_add(findings *found, enum finding_kind kind, const struct conf_line *line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void findings_copy(findings *found, const findings *others);

/* For a key that is harmless to lose by itself, but not beside some other setting. */
void findings_make_unsafe(findings *found, const char *key, const char *advice);

/* Fails if any is of that kind or worse, and names the first of the worst. */
bool findings_check(const findings *found, enum finding_kind least, GError **err);
