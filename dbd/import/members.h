/* The accounts, users and resources that imported jobs name. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "proto/job.pb-c.h"

/* Adds to the catalog whatever it lacks of them, and puts the job's names in their stored spelling. A new account goes
 * under root. False, with err set and nothing added, if a name cannot be stored. */
bool members_admit(catalog *all, const char *cluster, JobView *job, GError **err);

/* The accounts from root down to one that has been admitted, in the catalog's pool. */
const char **members_path(const catalog *all, const char *cluster, const char *account, size_t *depth);

/* How many records of a kind have been added. */
uint32_t members_added(const catalog *all, enum kind kind);
