/* The lines of a report, added up from dbd's rows. */
#pragma once

#include "cli/sreport/settings.h"

/* What a report is made from, and what it has come to. Everything but the array is in pool. */
struct report_contents {
    const struct settings *settings;
    const UsageQuery *query;
    arena *pool;
    GPtrArray *lines; /* struct line, in the order that they are printed */
    GArray *sizes;    /* uint64_t: in a report of job sizes, the least of each column */
};

struct line {
    const UsagePage *page;
    const char *account;
    const char *user;
    const char *wckey;
    unsigned depth;  /* in a tree */
    double *amounts; /* for each of the page's resources, or each job size */
    double share;    /* of all the page's lines, in a report of job sizes */
    size_t resource; /* the one that is being printed */
    const ReservationUse *reservation;
};

/* Each appends the lines for one page. */
typedef void line_maker(struct report_contents *contents, const UsagePage *page);
line_maker lines_by_account_tree, lines_by_user_and_account, lines_by_user_and_wckey, lines_by_wckey_and_user,
    lines_of_top_users, lines_of_whole_cluster, lines_by_reservation;

/* For those who make lines: a set of them, found by their names. */
typedef struct line_set {
    struct report_contents *contents;
    const UsagePage *page;
    size_t amounts; /* in each */
    GHashTable *by_names;
    GPtrArray *lines; /* in the order that they were made */
} line_set;

line_set *line_set_new(struct report_contents *contents, const UsagePage *page, size_t amounts);
void line_set_free(line_set *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(line_set, line_set_free)

/* Makes it if there is none. Any name may be NULL. */
struct line *line_set_find(line_set *set, const char *account, const char *user, const char *wckey);

/* Appends them to the report, by account, then wckey, then user. */
void line_set_list_by_name(line_set *set);

/* The account at a depth of a row's path, and the last. Use without an association is root's. */
size_t row_depth(const UsageRow *row);
const char *row_account_at(const UsageRow *row, size_t depth);
const char *row_account(const UsageRow *row);
