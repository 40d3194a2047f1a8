/* Two replays of the same jobs, side by side. What these add to the review is in pool. */
#pragma once

#include "cli/replay/replay.h"

/* A row of the table replays. */
void comparison_add_replay(Review *review, const replay *before, const replay *after, const char *machine, arena *pool);

/* A row of the table whatif for each account that has users beneath it, or whose shares change. With a list of
 * accounts, only for those and what is beneath them. */
void comparison_add_accounts(Review *review, const replay *before, const replay *after, const char *accounts,
                             arena *pool);
