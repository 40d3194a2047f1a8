/* The rule that makes each run start on one cluster only, as its origin applies it.
 *
 * The origin stores a claim before it grants it, and grants no other while that one stands. The claim falls only when
 * its holder says that the run is over or will never start, or when an administrator declares the holder lost: never
 * by a timeout, since silence does not say whether the job is running. */
#pragma once

#include <stdbool.h>

#include "proto/federation.pb-c.h"

enum claim_news {
    CLAIM_DISOWNED, /* the report is of a claim that no longer stands */
    CLAIM_OLD_NEWS,
    CLAIM_UNUSED, /* the same run may be granted again */
    CLAIM_RUNNING,
    CLAIM_ENDED,
    CLAIM_ENDED_FOR_NOW, /* the job waits for its next run */
};

/* What a report means for the job's claim, which may be NULL. */
enum claim_news claim_classify_report(const ClaimRecord *claim, const char *sender, const RunReport *report);

enum claim_reminder {
    CLAIM_NEEDS_NOTHING,
    CLAIM_NEEDS_GRANT,
    CLAIM_NEEDS_RECALL,
};

/* What the holder has yet to confirm. */
enum claim_reminder claim_reminder(const ClaimRecord *claim);
