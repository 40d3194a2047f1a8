/* Allocations as a person may see them. Under PrivateData=usage or accounts, on any cluster, an allocation is shown
 * only to those who can spend it, to its account's coordinators, and to reviewers and better. */
#pragma once

#include "dbd/server/request.h"
#include "proto/allocation.pb-c.h"

/* The balances, without what the query does not ask for or the caller may not see. */
AllocationPage *allocations_visible(struct request *request, const AllocationQuery *query, GError **err);

bool allocations_handle_list(struct request *request, GError **err);
