/* What cost, qsumm, sfairshare, saccount_params and shpcrpt share. Each prints in the layout that sites already
 * know or, with --json or --csv, the same figures as a table. */
#pragma once

#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "common/client/client.h"
#include "proto/allocation.pb-c.h"
#include "proto/job.pb-c.h"

/* A command's own options begin with this. */
struct project_report {
    const char *projects;
    bool json;
    bool csv;
    bool passes_over_refusals; /* says nothing of the queues of sites that do not admit the caller */

    arena *pool;
    client *link;
    int64_t now;
};

/* -p, --json and --csv. */
extern const struct option_row project_report_option_rows[];

/* Parses the options into the struct that begins with report, connects, runs, and gives the exit status. */
int project_report_main(const struct option_syntax *syntax, char **arguments, struct project_report *report,
                        bool (*run)(struct project_report *report, GError **err), GError **err);

/* Whether -p names the account, or is not given. */
bool project_report_includes(const struct project_report *report, const char *account);

/* As --json or --csv asks, or else ruled. */
bool project_report_print(const struct project_report *report, const struct field *fields, const char *json_key,
                          const GPtrArray *rows, GError **err);

/* A getter for the member of a row at the offset that MEMBER gives: {"Used", MEMBER(hours, struct row, used)}. */
#define MEMBER(kind, type, member) \
    .get = project_report_get_##kind, .source = (const char *)&(const size_t) \
    { \
        offsetof(type, member) \
    }
struct cell project_report_get_text(const void *row, const struct field_scope *scope);
struct cell project_report_get_count(const void *row, const struct field_scope *scope); /* int64_t; none if negative */
struct cell project_report_get_hours(const void *row, const struct field_scope *scope); /* double; none if NAN */
struct cell project_report_get_ratio(const void *row, const struct field_scope *scope);

/* The text with its control characters replaced, in the report's pool. */
const char *project_report_text(const struct project_report *report, const char *text);

/* Orders pointers to rows that begin with a name. */
int project_report_compare_names(const void *left, const void *right);

/* Every cluster's jobs in some states, each once, with the JobView fields that are named in a list. A cluster
 * that is left out is noted on standard error. */
GPtrArray *project_report_jobs(const struct project_report *report, const JobState *states, size_t count,
                               const char *fields, GError **err);

/* The accounts that a user is in, on any cluster: rows of account, cluster, partition and QOS, each a char **. */
GPtrArray *project_report_memberships(const struct project_report *report, const char *user, GError **err);

/* From dbd, in pool. With cuts, the spending between them too. */
const AllocationPage *project_report_allocations(const struct project_report *report, int64_t *cuts, size_t count,
                                                 GError **err);
