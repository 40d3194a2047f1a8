/* Asks a job's origin, and each cluster where it is on offer, why it waits. */
#pragma once

#include "common/client/client.h"
#include "proto/why.pb-c.h"

/* In pool, with every prospect filled in. */
Explanation *gather_explanation(client *link, const char *origin, const WhyQuery *query, arena *pool, GError **err);

/* For a job that has just been accepted: warns on standard error if it can start nowhere as things are. */
void gather_warn_if_hopeless(client *link, const char *origin, uint32_t id, arena *pool);
