/* The waiting and running jobs that an edit bears on. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/db/db.h"

/* Refuses an edit that takes away the association or the QOS of such a job. If text is not NULL, appends those whose
 * limits or shares change. The trees must be built. */
bool live_jobs_review(db *link, const catalog *all, GString *text, GError **err);
