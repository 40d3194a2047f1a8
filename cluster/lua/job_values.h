/* How the fields of a JobSpec look to a script, and how it sets them. */
#pragma once

#include "cluster/lua/call.h"

struct job_field;

struct field_use {
    lua_State *lua;
    const struct job_field *field;
    JobSpec *spec;
};

struct job_value {
    void (*get)(struct field_use use); /* pushes it */
    void (*set)(struct field_use use); /* to the value on top of the stack; NULL if it is read-only */
};

struct job_field {
    const char *name;
    const struct job_value *type;
    const char *member; /* of the message, for the types that serve several fields */
    lua_Integer unset;  /* what a number is if it was not given */
    bool of_origin;     /* only the job's origin can act on it */
};

extern const struct job_value job_text, job_number, job_gres, job_per_gpu, job_offset, job_priority, job_memory,
    job_either_memory, job_sharing, job_mail_type, job_flags, job_node_cpus, job_total_cpus;

/* For fields that Slurm's jobs can have and ours cannot: never given, and an error to give. */
extern const struct job_value job_lacking_text, job_lacking_number;

/* The CPUs that its tasks come to. */
uint64_t job_plain_cpus(const JobSpec *spec);

/* Ends with an empty row. */
extern const struct mail_bit {
    const char *type;
    const char *constant;
    unsigned bit;
} job_mail_bits[];
