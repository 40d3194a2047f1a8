/* The origin's side of a claim: granting it, following the run, and taking it back. The rule is in
 * federation/protocol/claim.h. */
#pragma once

#include "cluster/federation/siblings.h"

void grant_take_claim(struct core *core, const char *sender, const Claim *claim);
void grant_take_report(struct core *core, const char *sender, const RunReport *report);

/* Cancels a job that is away. It is over when its holder says so. */
void grant_recall(struct core *core, struct job *job);

/* Gives up the runs that a cluster holds, and says how many. Each job gets another run if it may, and the cluster
 * ends the old one if it ever returns. */
uint32_t grants_abandon(struct core *core, const char *holder);

/* Likewise for every holder whose site has left. */
void grants_abandon_parted(struct core *core);

/* For a site that has itself left. Its runs at the others go on there, so their jobs end here and get no other run. */
void grants_forsake_foreign(struct core *core);

void grants_repeat(struct core *core);
