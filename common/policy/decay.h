/* Use that fades with a half-life, computed exactly for any moment instead of on a tick. Over dt seconds a counter
 * becomes value * 2^(-dt/H) + rate * H/ln2 * (1 - 2^(-dt/H)). A half-life H of 0 means no decay. */
#pragma once

#include <stdint.h>

struct decay_counter {
    double value; /* resource-seconds as of at */
    int64_t at;
    double rate; /* resources in use from at onwards */
};

/* Never negative. A time before at is answered as if the rate had held since then. */
double decay_value_at(struct decay_counter counter, int64_t when, uint32_t half_life);

/* Records that the rate rose by change, or fell, at that time. The counter is linear in its history, so changes may
 * come in any order, and the opposite change undoes one. The counter's time moves forward to when, never back. */
void decay_change_rate(struct decay_counter *counter, double change, int64_t when, uint32_t half_life);

/* What use at this rate from start to end counts for at a time that is not before end. */
double decay_span(double rate, int64_t start, int64_t end, int64_t when, uint32_t half_life);
