/* A person's privileges, and the one filter that applies PrivateData, in the controller and in dbd alike. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "proto/envelope.pb-c.h"
#include "proto/policy.pb-c.h"

struct privileges {
    char *user;              /* the person, as in people.h; NULL if the caller's uid has no name */
    AdminLevel level;        /* a site's administrators have the highest */
    GHashTable *coordinated; /* a set of account names, with all those beneath them; NULL if there are none */
    bool is_guest;           /* from a site whose people do not keep their level here */
};

/* What the credential alone gives. The caller owns the result. */
struct privileges *privileges_new(const Caller *caller);
void privileges_free(struct privileges *person);
typedef struct privileges privileges;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(privileges, privileges_free)

/* Adds what one cluster's policy grants to the person with this record. Either may be NULL. A guest
 * gets only the accounts that they coordinate, and nobody a level that is for one site. */
void privileges_grant(struct privileges *person, const PolicyUser *record, const Policy *policy);

/* The level that a record, which may be NULL, gives for that site in particular. */
AdminLevel privileges_site_level(const PolicyUser *record, const char *site);

/* Whether the person coordinates that account, or any at all. */
bool privileges_coordinates(const struct privileges *person, const char *account);
bool privileges_is_coordinator(const struct privileges *person);

/* Whether the person may see something of a kind (one of enum private_flag), given a cluster's PrivateData setting.
 * What is private is shown to the user that it belongs to, to the coordinators of its account, and to reviewers,
 * operators and administrators. Pass NULL for a user or an account that the thing does not have. */
bool privacy_allows(uint32_t private_data, uint32_t kind, const struct privileges *person, const char *user,
                    const char *account);

/* Whether the person may see everything of that kind, so that nothing needs filtering. */
bool privacy_allows_all(uint32_t private_data, uint32_t kind, const struct privileges *person);
