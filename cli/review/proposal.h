/* Who would gain and lose by a proposal: each cluster's jobs are replayed under today's policy, and under the proposed
 * one. Both sides are replays, so that whatever a replay cannot know weighs on them alike. */
#pragma once

#include "cli/review/request.h"

/* Adds the tables replays and whatif, for the review's period and its clusters that were used in it. */
bool proposal_compare(Review *review, const struct review_request *asked, client *link, arena *pool, GError **err);
