/* Where a job stands among the others: in the queue, and when it comes to preemption. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The fields are in order of weight. No two entries of the queue have the same rank. */
struct rank {
    bool has_victims; /* it has preempted jobs, which must not take their place back */
    bool in_reservation;
    uint32_t tier;
    uint32_t priority;
    uint32_t partition; /* its index, which only breaks the last tie */
    uint64_t serial;
};

/* Negative if left goes first. A GCompareFunc, for these and for structs that begin with one. */
int rank_compare(const void *left, const void *right);

/* What decides who may preempt a job, and how. */
struct exposure {
    const char *qos; /* interned; NULL if it has none */
    unsigned mode;   /* PREEMPT_CANCEL, _REQUEUE or _SUSPEND; 0 if nothing may preempt it now */
    uint32_t worth;  /* of two victims, the one with less goes first */
    bool leaving;    /* it has been preempted already, or is ending */
};
