/* One seeded story: users submit, edit, cancel and requeue jobs on a faulty federation, and an auditor who sees every
 * node checks the promises after each step. */
#pragma once

#include "tests/unit/cluster/federation_net.h"

enum story_rule {
    STORY_TRUE_RULES,
    STORY_CLAIMS_TIME_OUT, /* broken on purpose: an origin takes a claim back from a holder that it cannot reach */
};

struct story_tally {
    unsigned runs;
    unsigned runs_away;
};

/* NULL if every promise held, or else the first that did not, which the caller frees. Adds to tally. */
char *story_play(uint32_t seed, enum story_rule rule, struct story_tally *tally);
