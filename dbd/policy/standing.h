/* What the accounting policy lets a caller see and do. */
#pragma once

#include "dbd/db/db.h"
#include "proto/envelope.pb-c.h"
#include "proto/policy.pb-c.h"

/* The caller's name, admin level and coordinated accounts, in pool. The list holds the accounts beneath a coordinated
 * one as well, on any cluster. A site's administrator is an administrator; a stranger has no rights. */
PolicyUser *standing_load(db *link, arena *pool, const Caller *caller, GError **err);
