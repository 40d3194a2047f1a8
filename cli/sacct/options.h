/* sacct's command line. */
#pragma once

#include "cli/report/accounting.h"
#include "common/client/fields/history.h"

struct sacct_options {
    struct accounting_options accounting;

    /* Which jobs: each as it was typed. */
    const char *jobs;
    const char *users;
    const char *groups;
    const char *accounts;
    const char *associations;
    const char *partitions;
    const char *qos;
    const char *wckeys;
    const char *names;
    const char *nodes;
    const char *states;
    const char *reasons;
    const char *features;
    const char *flags;
    const char *node_count;
    const char *cpu_count;
    const char *shortest_limit;
    const char *longest_limit;
    const char *start;
    const char *end;
    const char *whole_het_jobs;
    bool all_users;
    bool duplicates;

    /* How they are shown. */
    const char *format;
    bool allocations_only;
    bool truncate;
    bool json;
    bool has_format; /* other than the default */
    struct history_cell_context cells;
    bool list_fields;
    bool verbose;
};

bool sacct_options_parse(struct sacct_options *options, char **arguments, arena *pool, GError **err);
