/* What a job takes with it to another site, where the submitter's paths mean nothing and the submitter's secrets do
 * not belong. Both work in place, on messages in pool. */
#pragma once

#include "common/base/pb.h"
#include "proto/job.pb-c.h"

/* Drops the working directory unless --chdir gave it. The receiving controller then uses the user's home. */
void travel_spec(JobSpec *spec);

/* Keeps the script, its arguments and the variables that --export names, over that site's login environment. */
bool travel_payload(arena *pool, ProtobufCBinaryData *packed, GError **err);
