/* squeue's command line. */
#pragma once

#include "cli/report/report.h"

struct squeue_options {
    struct report_options report;
    const char *format;
    bool format_is_long;  /* -O, not -o */
    bool format_is_given; /* on the command line, and so it is for JSON too */
    const char *sort;
    const char *steps; /* NULL: jobs are listed */
    bool all_partitions;
    bool one_task_per_row;
    bool keep_tasks_apart;
    bool one_partition_per_row;
    bool expected_starts;
    bool raw_sizes;

    JobFilter filter;
    bool matches_nothing; /* only states that no job can have were asked for */

    /* The filter, as it was written. */
    const char *jobs, *users, *accounts, *partitions, *names, *qos, *states, *nodes, *reservations, *licenses;
    bool only_mine;
};

/* Fills options that start as zeros. What they point to is in pool or in the arguments. */
bool squeue_options_parse(struct squeue_options *options, char **arguments, arena *pool, GError **err);
