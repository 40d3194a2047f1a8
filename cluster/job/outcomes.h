/* How each job that originated here has fared. Four bytes of it outlive the job, so dependencies never expire. */
#pragma once

#include "cluster/job/job.h"
#include "proto/federation.pb-c.h"

struct outcomes *outcomes_new(void);
void outcomes_free(struct outcomes *outcomes);

/* Without its watch and revision. Its strings are interned. */
Outcome outcomes_find(const struct core *core, const Watch *watch);

/* For a job that is about to be purged. */
void outcomes_keep(struct core *core, const struct job *job);

void outcomes_save(struct core *core);
bool outcomes_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
