/* Adding records, with the values that they start with. Each returns the record if it is already there, and NULL, with
 * err set, if it cannot be added. Names have been through value_apply. */
#pragma once

#include "dbd/catalog/catalog.h"

/* A user, federation, QOS or resource, or an account that is on no cluster. */
struct record *create_named(policy_catalog *catalog, enum kind kind, const char *name);

/* With the root account, which allows the QOS normal, and user root in it. */
struct record *create_cluster(policy_catalog *catalog, const char *name, GError **err);

/* These return the association on that cluster. They add the account or the user as well, if need be. */
struct record *create_account(policy_catalog *catalog, const char *cluster, const char *name, const char *parent,
                              GError **err);
struct record *create_membership(policy_catalog *catalog, const struct record *key, GError **err);

/* Without hours, which it must be given. */
struct record *create_allocation(policy_catalog *catalog, const char *name, const char *account, GError **err);

struct record *create_coordinator(policy_catalog *catalog, const char *account, const char *user, GError **err);
struct record *create_wckey(policy_catalog *catalog, const char *cluster, const char *user, const char *name,
                            GError **err);
