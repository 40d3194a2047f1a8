/* A rig for cluster alpha that enforces a small policy.
 *
 * The tree is root > science > phys (ann, bob) and chem (cat). They may use the QOS normal and high, and the partition
 * gated has the QOS gate. beta is in the same federation. */
#pragma once

#include "proto/policy.pb-c.h"
#include "tests/unit/cluster/rig.h"

#define FROM_DBD ((struct address){.role = ROLE_DBD})

/* Without limits, as version 0. */
Policy *accounts_plain_policy(arena *pool);

/* Sends the next version: the plain policy with settings, which "; " parts. "normal: max_jobs=1" sets limits of the
 * QOS, account or user of that name, and "normal! priority=5" its own fields. */
void accounts_set(struct rig *cluster, const char *settings);

struct rig *accounts_start(const char *more_conf, const char *settings);
