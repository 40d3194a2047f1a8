/* What a request's caller is to each cluster: the level that they hold there, and whether its site lets them read its
 * records. A cluster that no controller has spoken for belongs to dbd's own site. */
#pragma once

#include "dbd/server/request.h"

/* Whether another site admits the caller. Only that site knows: see dbd/dispatch/admission.h. */
struct admission {
    const char *site;
    bool is_admitted; /* until is_current, as the site last said */
    bool is_needed;   /* by the handler, which is to run again when the site has been asked */
    bool is_current;
};

/* Fills in request->access, unless an earlier run of the request has. */
bool access_load(struct request *request, GError **err);

/* Where the caller logged in, as whom, and both together: "bob@south", which is what a site admits. */
const char *access_home_site(const struct request *request);
const char *access_home_login(const struct request *request);
const char *access_login(const struct request *request);

/* In the request's pool: those that are needed and not current, ended by NULL. */
struct admission **access_unasked(const struct request *request);

/* Fails if there are any such, to spare a handler work that would only be done again. */
bool access_check_asked(const struct request *request, GError **err);

bool access_knows_site(const struct request *request, const char *site);

/* The caller's level for one site, for one cluster, and wherever it is highest. request->person has the one that holds
 * everywhere, and for what the sites share. */
AdminLevel access_level_at(const struct request *request, const char *site);
AdminLevel access_level_on(const struct request *request, const char *cluster);
AdminLevel access_highest_level(const struct request *request);

/* Fails unless the caller is at least a reviewer there. */
bool access_require_reviewer(const struct request *request, const char *cluster, GError **err);

/* Whether the caller may read the cluster's records: its site admits them, or they are a reviewer or better there. If
 * not, they see no more than their own. Not for a mutation. */
bool access_is_open(const struct request *request, const char *cluster);

/* Likewise, but it says why not. */
bool access_check_open(const struct request *request, const char *cluster, GError **err);

/* For privacy_allows: the caller as one cluster's records know them. It borrows from the request. */
struct privileges access_person_on(const struct request *request, const char *cluster);

/* Whether the caller may see something in a cluster's records, by its site's grants and then as privacy_allows has it.
 */
bool access_allows(const struct request *request, const char *cluster, uint32_t private_data, uint32_t kind,
                   const char *user, const char *account);
