/* The policy as one cluster sees it. */
#pragma once

#include "common/base/pb.h"
#include "proto/policy.pb-c.h"

struct db;

/* In pool. NULL, with err set, if there is no such cluster. Call it inside a transaction that sees one snapshot. */
Policy *policy_load(struct db *db, arena *pool, const char *cluster, GError **err);
