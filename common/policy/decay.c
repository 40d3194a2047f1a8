#include "common/policy/decay.h"

#include <math.h>

/* Going back further than this many half-lives would magnify nothing but rounding errors. */
#define MAX_HALF_LIVES_BACK 52.0

/* A rate that falls to this part of the last change is what rounding left of zero. */
#define RATE_RESIDUE 1e-9

/* The part of a value that remains after so many seconds. */
static double remainder_after(double seconds, uint32_t half_life)
{
    return half_life ? exp2(-seconds / half_life) : 1;
}

/* What a rate of 1 builds up in so many seconds. expm1 keeps its precision when they are a tiny part of the half-life.
 */
static double growth_over(double seconds, uint32_t half_life)
{
    double mean_life = half_life / M_LN2;
    return half_life ? -mean_life * expm1(-seconds / mean_life) : seconds;
}

static double advance(struct decay_counter counter, double seconds, uint32_t half_life)
{
    return counter.value * remainder_after(seconds, half_life) + counter.rate * growth_over(seconds, half_life);
}

double decay_value_at(struct decay_counter counter, int64_t when, uint32_t half_life)
{
    double seconds = (double)when - (double)counter.at;
    if (half_life)
        seconds = fmax(seconds, -MAX_HALF_LIVES_BACK * half_life);
    return fmax(advance(counter, seconds, half_life), 0);
}

void decay_change_rate(struct decay_counter *counter, double change, int64_t when, uint32_t half_life)
{
    if (when > counter->at) {
        counter->value = advance(*counter, (double)(when - counter->at), half_life);
        counter->at = when;
    }
    counter->value += change * growth_over((double)(counter->at - when), half_life);
    counter->rate += change;
    if (fabs(counter->rate) < RATE_RESIDUE * fabs(change))
        counter->rate = 0;
}

double decay_span(double rate, int64_t start, int64_t end, int64_t when, uint32_t half_life)
{
    return rate * growth_over((double)(end - start), half_life) * remainder_after((double)(when - end), half_life);
}
