/* Shares JobSpecs, so that a thousand like jobs cost the memory of one.
 *
 * Jobs that ask for the same often differ in their captions: name, comment, command and paths. The scheduler never
 * reads those, so they are kept apart as bare text, and the rest of the message is shared all the same. */
#pragma once

#include "cluster/job/job.h"
#include "common/job/traits.h"

struct specs *specs_new(void);
void specs_free(struct specs *specs);

/* NULL, with err set, if the message asks for what this cluster could never give. */
struct spec *spec_acquire(struct core *core, const JobSpec *message, GError **err);

/* Keeps it even then, without a shape. */
struct spec *spec_keep(struct core *core, const JobSpec *message);

/* The form that is stored, in pool: the whole JobSpec, packed. And the reverse, which is otherwise like spec_keep. It
 * takes the fields in any order, so which of them are captions is no part of the store's format. */
ProtobufCBinaryData spec_save(const struct spec *spec, arena *pool);
struct spec *spec_restore(struct core *core, ProtobufCBinaryData saved, GError **err);

struct spec *spec_share(struct spec *spec);

/* spec may be NULL. */
void spec_release(struct core *core, struct spec *spec);

/* The message with its captions. It borrows from spec. */
JobSpec spec_whole(const struct spec *spec);

/* NULL if it has none. */
const char *spec_name(const struct spec *spec);

/* Whether it sets a field that has the trait, captions apart. */
bool spec_has(const struct spec *spec, enum spec_trait trait);

/* Its fields that have SPEC_QUEUE_TERM, packed. Borrowed. */
GBytes *spec_queue_terms(const struct spec *spec);

/* Replaces a component's spec with one that differs in fields that have no bearing on its shape. */
void spec_amend(struct core *core, struct component *component, const JobSpec *changes);

/* When it is packed whole. */
size_t spec_size(const struct spec *spec);
