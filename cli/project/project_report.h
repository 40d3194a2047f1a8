/* What the reports on projects share. Each prints the layout that sites know, or the same figures as a table. */
#pragma once

#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "common/client/client.h"
#include "proto/allocation.pb-c.h"
#include "proto/job.pb-c.h"

/* A command's own options begin with this. */
struct inquiry {
    const char *projects;
    bool json;
    bool csv;

    arena *pool;
    client *link;
    int64_t now;
};

/* -p, --json and --csv. */
extern const struct option_row inquiry_option_rows[];

/* Parses the options into the struct that inquiry begins, connects, runs, and gives the exit status. */
int inquiry_main(const struct option_syntax *syntax, char **arguments, struct inquiry *inquiry,
                 bool (*run)(struct inquiry *inquiry, GError **err), GError **err);

/* Whether -p names the account, or is not given. */
bool inquiry_includes(const struct inquiry *inquiry, const char *account);

/* As --json or --csv asks, or else ruled. */
bool inquiry_print(const struct inquiry *inquiry, const struct field *fields, const char *json_key,
                   const GPtrArray *rows, GError **err);

/* A getter for the member of a row at the offset that MEMBER gives: {"Used", MEMBER(hours, struct row, used)}. */
#define MEMBER(kind, type, member) \
    .get = inquiry_get_##kind, .source = (const char *)&(const size_t) \
    { \
        offsetof(type, member) \
    }
struct cell inquiry_get_text(const void *row, const struct field_scope *scope);
struct cell inquiry_get_count(const void *row, const struct field_scope *scope); /* int64_t; none if negative */
struct cell inquiry_get_hours(const void *row, const struct field_scope *scope); /* double; none if NAN */
struct cell inquiry_get_ratio(const void *row, const struct field_scope *scope);

/* The text with its control characters replaced, in the inquiry's pool. */
const char *inquiry_text(const struct inquiry *inquiry, const char *text);

/* Orders pointers to rows that begin with a name. */
int inquiry_compare_names(const void *left, const void *right);

/* Every cluster's jobs in some states, each once, with the JobView fields that are named in a list. A cluster
 * that is out of reach is noted on standard error. */
GPtrArray *inquiry_jobs(const struct inquiry *inquiry, const JobState *states, size_t count, const char *fields,
                        GError **err);

/* The accounts that a user is in, on any cluster: rows of account, cluster, partition and QOS, each a char **. */
GPtrArray *inquiry_memberships(const struct inquiry *inquiry, const char *user, GError **err);

/* From dbd, in pool. With cuts, the spending between them too. */
const AllocationPage *inquiry_allocations(const struct inquiry *inquiry, int64_t *cuts, size_t count, GError **err);
