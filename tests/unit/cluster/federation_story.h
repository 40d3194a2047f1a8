/* One seeded story: users submit, edit, cancel and requeue jobs on a faulty federation, and an auditor who sees every
 * node checks the promises after each step. */
#pragma once

#include "tests/unit/cluster/federation_net.h"

enum story_rule {
    STORY_TRUE_RULES,
    STORY_CLAIMS_TIME_OUT, /* broken on purpose: an origin takes a claim back from a holder that it cannot reach */
    STORY_WITHOUT_TIMERS,  /* nothing fails and no clock moves, yet no cluster is idle while a job waits for it */
    STORY_WITH_ALLOCATIONS,
    STORY_SLICES_TIME_OUT, /* with allocations, and broken on purpose: dbd takes a slice back likewise */
};

/* Fails the test if any promise is broken in so many stories, or in those that SKERRY_SEEDS=FIRST-LAST chooses. */
void story_play_seeds(enum story_rule rule, unsigned count);

/* Whether some story ends in a breach that is told in those words. */
bool story_catches(enum story_rule rule, const char *words);
