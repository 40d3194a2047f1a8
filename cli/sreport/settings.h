/* What sreport's options, and the words after a report's name, ask for. */
#pragma once

#include "cli/report/accounting.h"

struct time_format {
    const char *names; /* for keyword_find */
    const char *title;
    unsigned seconds; /* in a unit; 0 if only the percentage is shown */
    bool with_percentage;
};

/* The families of reports, as bits. */
enum family {
    FAMILY_CLUSTER = 1 << 0,
    FAMILY_USER = 1 << 1,
    FAMILY_JOB = 1 << 2,
    FAMILY_RESERVATION = 1 << 3,
};

struct settings {
    struct accounting_options accounting;
    bool json;
    const struct time_format *time_format;
    const char *resources;

    /* Each as it was typed. */
    const char *start;
    const char *end;
    const char *format;
    const char *accounts;
    const char *users;
    const char *wckeys;
    const char *partitions;
    const char *groups;
    const char *jobs;
    const char *reservations;
    const char *grouping;
    uint32_t top_count;
    bool tree;
    bool group;
    bool flat;
    bool accounts_as_parents;
    bool job_counts;
};

/* Returns the operands, in pool; NULL on failure. */
char **settings_parse_options(struct settings *settings, char **arguments, arena *pool, GError **err);
bool settings_set_time_format(struct settings *settings, const char *name, GError **err);

/* Words such as "Start=noon" and "Tree". */
bool settings_parse_conditions(struct settings *settings, enum family family, char **words, arena *pool, GError **err);

/* In pool. */
UsageQuery *settings_query(const struct settings *settings, UsageQuery__Shape shape, const client *link, arena *pool,
                           GError **err);

/* A comma list of the conditions that a family's reports take, in pool. */
const char *settings_conditions(enum family family, arena *pool);

/* The reports, with their conditions and fields, from the tables in sreport.c. */
void sreport_describe(struct vocabulary *words);
