/* Allocations of hours: their unit, and which of them pay for what. The controllers and dbd both
 * ask here, so they agree. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "proto/allocation.pb-c.h"

/* Amounts are whole thousandths of a billing second, so that slices add up exactly. No allocation comes near this one,
 * and a few of it can be added up. */
#define ALLOCATION_UNBOUNDED (INT64_C(1) << 58)

int64_t allocation_amount(double hours);
double allocation_hours(int64_t amount);

/* What some seconds cost at a rate in billing units, rounded up; and how many whole seconds an amount buys. */
int64_t allocation_cost(double rate, int64_t seconds);
int64_t allocation_seconds(double rate, int64_t amount);

/* The hours that are not used; and those that are not reserved either. */
double allocation_balance(const AllocationView *view);
double allocation_free_hours(const AllocationView *view);

bool allocation_has_opened(const Allocation *allocation, int64_t when);
bool allocation_is_open(const Allocation *allocation, int64_t when);
bool allocation_applies_on(const Allocation *allocation, const char *cluster);

/* Orders pointers to allocations as they are used: the one that expires first, and then the oldest. */
int allocation_compare(const void *left, const void *right);

/* Allocations by account. It borrows them. */
typedef struct allocation_index allocation_index;
allocation_index *allocation_index_new(Allocation *const *allocations, size_t count);
void allocation_index_free(allocation_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(allocation_index, allocation_index_free)

/* NULL if there is none. */
const Allocation *allocation_find(const allocation_index *index, uint64_t id);

struct allocation_use {
    const char *cluster;
    const char *const *account_path;
    size_t depth;
    const char *qos;
};

/* The allocations that pay for such use, whatever their dates, in the order in which they are used. The QOS that one of
 * them lets jobs fall to is paid for only by those that name it. The caller frees the array. */
GPtrArray *allocations_covering(const allocation_index *index, struct allocation_use use);
