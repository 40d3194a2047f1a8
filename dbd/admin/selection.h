/* Finds the records that a sacctmgr command's conditions select, for listings and edits alike. */
#pragma once

#include "dbd/admin/command.h"

/* A record and, where the command reaches them, one of its associations or member clusters. */
struct row {
    struct record *owner;       /* in a command about associations, the association */
    struct record *association; /* or NULL */
    unsigned indent;            /* how many of the accounts above it are selected too */
    const char *cells[ATTRIBUTES];
};

typedef void row_visitor(void *context, const struct row *row);

/* Visits the rows in the order of a listing, and must not change the catalog meanwhile. A user or an account has a row
 * for each association if with_associations is set or a condition calls for them. known may be NULL. */
void selection_visit(policy_catalog *catalog, const admin_command *command, const Directory *known,
                     bool with_associations, row_visitor *visit, void *context);

/* The names of a user's records of one kind, sorted and with commas, in the catalog's pool; NULL if there are none.
 * Of wckeys, only those on that cluster, unless it is NULL. */
const char *selection_names_of_user(const policy_catalog *catalog, const char *user, enum kind kind,
                                    const char *cluster);
