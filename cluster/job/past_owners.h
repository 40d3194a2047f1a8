/* Whose each purged job was, so that only its owner can depend on it. Kept only while PrivateData has jobs. */
#pragma once

#include "cluster/job/job.h"

struct past_owners *past_owners_new(void);
void past_owners_free(struct past_owners *owners);

/* For a job that is about to be purged. */
void past_owners_keep(struct core *core, const struct job *job);

/* Interned; NULL if it is not known. */
const char *past_owners_find(const struct core *core, uint32_t id);

void past_owners_save(struct core *core);
bool past_owners_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
