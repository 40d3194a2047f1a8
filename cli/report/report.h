/* The run of squeue, sinfo and sprio: it fetches the rows of the chosen clusters, prints them cluster by cluster or as
 * one table, and repeats that with -i. */
#pragma once

#include "cli/option/option.h"
#include "common/client/listing/federated.h"

struct report_options {
    struct cluster_selection selection;
    bool no_header;
    bool is_long;
    bool json; /* one section has the rows of all clusters, and nothing else is printed */
    uint32_t interval;
    unsigned verbosity;
};

/* -M, --local, --federation, -h, --json, -l, -i and -v. */
extern const struct option_row report_option_rows[];

/* Rows that are printed together, under one header. */
struct section {
    client *link;
    GPtrArray *rows;
    bool needs_cluster_column; /* no CLUSTER line says where they are from, and it may be one of several places */
};

struct report {
    const struct report_options *options;
    const JobFilter *jobs; /* if it names jobs, their origins are asked */
    void *context;

    /* Appends one cluster's rows. */
    bool (*fetch)(void *context, struct source from, GPtrArray *rows, GError **err);
    /* Optional: says whether it is all right that these clusters had no rows. */
    bool (*check_empty)(void *context, client *link, const GPtrArray *clusters, GError **err);
    bool (*print)(void *context, const struct section *section, GError **err);
    /* Optional: a name that is the same in two clusters' answers when they speak of the same thing. */
    char *(*identify)(void *context, const void *row, arena *pool);
};

/* If some of several clusters do not answer, the others' rows are printed, and each of them is named on standard error.
 * That counts as success only if the user named neither those clusters nor jobs. */
bool report_run(const struct report *report, GError **err);
