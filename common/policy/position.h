/* The order of places in a numbered series: an outbox, or the versions of the policy. */
#pragma once

#include "proto/cluster.pb-c.h"

/* Like strcmp. */
static inline int position_compare(const Position *left, const Position *right)
{
    if (left->incarnation != right->incarnation)
        return left->incarnation < right->incarnation ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}
