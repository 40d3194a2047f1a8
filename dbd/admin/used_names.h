/* History is kept under accounts' names, and coordinators read that of their accounts. So where it is private, taking
 * a name that has been used would be a way to read it. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/server/request.h"

/* Refuses a coordinator's edit that adds such an account, unless it was the same person who deleted it. */
bool used_names_check(const struct request *request, const policy_catalog *catalog, GError **err);
