/* The catalog's allocations as messages. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "proto/allocation.pb-c.h"

/* Each allocation with its grant and credits, but no use, in the catalog's pool. */
AllocationPage *allocation_terms(const catalog *all);
