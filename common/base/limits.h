/* The stated limits that several programs enforce. */
#pragma once

#include <stdint.h>

#define NO_TIME_LIMIT UINT32_MAX

enum {
    MAX_SCRIPT_BYTES = 4 << 20,
    MAX_ENVIRONMENT_BYTES = 2 << 20,
    MAX_SPEC_BYTES = 512 << 10,    /* the options of a job or a step */
    MAX_ALL_SPECS_BYTES = 2 << 20, /* those of all its components, which must fit in a message beside a payload */
    MAX_MESSAGE_BYTES = 8 << 20,
    MESSAGE_HEADROOM = 1 << 20,      /* for the caller and the signature that are added on the way */
    LARGE_MESSAGE_BYTES = 64 << 10,  /* from this size, one may hold up a slow link between sites */
    MAX_LINK_DELAY_SECONDS = 60,     /* how far such a link may fall behind before it is dropped */
    PAYLOAD_CHUNK_BYTES = 256 << 10, /* of a script or an environment, on its way to a node */
    MAX_JOB_COMPONENTS = 128,
    MAX_DEPENDENCIES = 10000,

    /* A job id is its origin's number in the federation, above this many bits of its own. */
    JOB_ID_LOCAL_BITS = 26,
    JOB_ID_LOCAL_MASK = (1 << JOB_ID_LOCAL_BITS) - 1,
};
