/* What each field of JobSpec means to the scheduler, to other sites and to scontrol update. traits.c has a row for
 * every field, and code that must treat fields alike asks here rather than keeping a list. */
#pragma once

#include "common/base/pb.h"
#include "proto/job.pb-c.h"

enum spec_trait {
    /* It decides which nodes would suit the job, and what it would get of each. Placement sees no other field. */
    SPEC_SHAPE = 1 << 0,

    /* One user's jobs share a lane of the queue only if they agree in their shape and in these. */
    SPEC_QUEUE_TERM = 1 << 1,

    /* A job that has it shares its lane with no other. */
    SPEC_OWN_LANE = 1 << 2,

    /* A job that has it may lack room where others of its shape and time limit have it, or the reverse. */
    SPEC_NARROWS_FIT = 1 << 3,

    /* Text that the scheduler never reads. It is kept apart, so that jobs which differ only in it share the rest. */
    SPEC_CAPTION = 1 << 4,

    /* Text that has no bearing on where an eligible job may run, so the jobs of one lot may differ in it. */
    SPEC_VARIES_IN_LOT = 1 << 5,

    /* It does not travel to another site: a path that means nothing there, unless --chdir gave it; and an advantage
     * that only a site's own operators may give. Every other field travels. */
    SPEC_SITE_PATH = 1 << 6,
    SPEC_SITE_GRANT = 1 << 7,

    /* When it may be changed, which is never without one of the first two; and that only an operator may. */
    SPEC_EDIT_PENDING = 1 << 8,
    SPEC_EDIT_ANY_TIME = 1 << 9,
    SPEC_EDIT_BY_OPERATOR = 1 << 10,

    /* It bears on what the job runs, reads or writes, or on the mail that it sends, all of which is done as its owner.
     * So nobody else may change it. */
    SPEC_EDIT_BY_OWNER = 1 << 11,
};

#define SPEC_MAX_FIELDS 128

struct spec_fields {
    size_t count;
    const ProtobufCFieldDescriptor *items[SPEC_MAX_FIELDS]; /* in order of number */
};

const struct spec_fields *spec_fields_with(enum spec_trait trait);

/* Of one field; and of all that a spec has set, together. */
unsigned spec_field_traits(const ProtobufCFieldDescriptor *field);
unsigned spec_traits(const JobSpec *spec);

/* Makes the fields that have the trait the same as in another spec, whose strings it borrows; or unsets them. */
void spec_copy_fields(JobSpec *to, const JobSpec *from, enum spec_trait trait);
void spec_clear_fields(JobSpec *spec, enum spec_trait trait);

/* Only the fields that have the trait, packed. */
GBytes *spec_pack_fields(const JobSpec *spec, enum spec_trait trait);

/* The name that the job's owner gave it. Anything that can end up in a path must use this one. */
const char *spec_owners_name(const JobSpec *spec);

/* Words for something in the spec that only an operator may give a job, such as "a priority"; or NULL. */
const char *spec_find_privilege(const JobSpec *spec);
