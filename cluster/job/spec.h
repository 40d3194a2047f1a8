/* Shares JobSpecs, so that a thousand like jobs cost the memory of one. */
#pragma once

#include "cluster/job/job.h"

/* NULL, with err set, if the message asks for what this cluster could never give. */
struct spec *spec_acquire(struct core *core, const JobSpec *message, GError **err);

/* Keeps it even then, without a shape. */
struct spec *spec_keep(struct core *core, const JobSpec *message);

/* Likewise, for a stored spec. */
struct spec *spec_restore(struct core *core, ProtobufCBinaryData packed, GError **err);

struct spec *spec_share(struct spec *spec);

/* spec may be NULL. */
void spec_release(struct core *core, struct spec *spec);

/* Replaces a component's spec with one that differs in fields that have no bearing on its shape. */
void spec_amend(struct core *core, struct component *component, const JobSpec *changes);
