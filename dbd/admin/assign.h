/* Applies one setting, for add, modify and load alike. */
#pragma once

#include "dbd/admin/command.h"

/* What a setting can reach. */
struct target {
    struct record *owner;       /* the account, user, cluster, QOS or federation; or NULL */
    struct record *association; /* or NULL */
};

/* A QOS or resource that it names must exist, except in a file that is being loaded, which adds them. */
bool assign(policy_catalog *catalog, struct target target, struct clause clause, GError **err);

/* Applies each of a command's settings, in turn, to an array of struct target. */
bool assign_all(policy_catalog *catalog, const GArray *targets, const admin_command *command, GError **err);

/* Makes an account, or a wckey, a user's default on a cluster. */
void assign_default(policy_catalog *catalog, const struct record *chosen);

/* Puts a cluster in a federation, under the next number, or in none. */
bool assign_federation(policy_catalog *catalog, struct record *cluster, const char *federation, GError **err);

/* A name that is about to be stored, in its stored spelling. NULL, with err set, if it is empty or not valid. */
const char *assign_name(const policy_catalog *catalog, enum attribute attribute, const char *text, GError **err);
