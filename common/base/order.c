#include "common/base/order.h"

#include <stdint.h>
#include <string.h>

#include "proto/cluster.pb-c.h"

int order_int64(const void *left, const void *right)
{
    const int64_t one = *(const int64_t *)left, other = *(const int64_t *)right;
    return (one > other) - (one < other);
}

int order_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

int order_cluster_entries(const void *left, const void *right)
{
    return strcmp((*(ClusterEntry *const *)left)->name, (*(ClusterEntry *const *)right)->name);
}
