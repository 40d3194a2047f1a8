/* The pending and running jobs that an edit affects. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/db/db.h"

/* Refuses an edit that takes away the association or the QOS of such a job. If text is not NULL, appends those whose
 * limits or shares change. The trees must be built. */
bool live_jobs_review(db *conn, const policy_catalog *catalog, GString *text, GError **err);
