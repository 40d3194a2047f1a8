/* Scripts and environments, which are stored once by hash and not kept in memory. */
#pragma once

#include "cluster/base/state.h"

/* A Payload is stored as two blobs, since jobs that differ in one often share the other. Packed messages merge
 * when they are joined, so the blobs end to end are the Payload again. */
enum {
    PAYLOAD_PROGRAM,
    PAYLOAD_ENVIRONMENT,
    PAYLOAD_PARTS,
};

struct payload {
    struct blob *parts[PAYLOAD_PARTS]; /* all NULL if there is no payload */
};

/* Unpacks a Payload and checks it against the stated limits. */
const Payload *payload_check(arena *pool, ProtobufCBinaryData packed, GError **err);

/* Each of these gives a payload that must be released. */
struct payload payload_store(struct core *core, const Payload *content);
struct payload payload_share(const struct payload *payload);
struct payload payload_restore(struct core *core, const ProtobufCBinaryData *hashes, size_t count);
void payload_release(struct core *core, struct payload *payload);

/* Copies the blobs' keys into pool, and gives their number: none if there is no payload. */
size_t payload_hashes(const struct payload *payload, arena *pool, ProtobufCBinaryData **hashes);
