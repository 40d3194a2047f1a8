/* What a cluster had, and what became of it. */
#pragma once

#include "dbd/ledger/sums.h"
#include "proto/history.pb-c.h"

/* Sets the count and reported of the resource that is named. */
bool capacity_measure(db *link, const struct book *book, struct window window, ResourceTime *resource, GError **err);

/* Sets its allocated, down, planned and overcommitted. */
bool capacity_divide(db *link, const struct book *book, struct window window, ResourceTime *resource, GError **err);
