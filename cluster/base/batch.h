/* What the core asks of its shell: changes to commit together, and messages to send afterwards, in order. */
#pragma once

#include "common/base/pb.h"
#include "common/bus/address.h"
#include "proto/envelope.pb-c.h"
#include "proto/feed.pb-c.h"
#include "proto/script_call.pb-c.h"

/* Stored, so never renumbered. Records are restored in this order. */
enum record_kind {
    RECORD_CLUSTER = 10,
    RECORD_PARTITIONS = 15,
    RECORD_POLICY = 20,
    RECORD_USAGE = 30,
    RECORD_SLICE = 35,
    RECORD_NODE = 40,
    RECORD_RESERVATION = 45,
    RECORD_OUTCOMES = 50,
    RECORD_PAST_OWNERS = 53,
    RECORD_ARRAY = 60,
    RECORD_PERSISTENT_BUFFER = 64,
    RECORD_BUFFER_USE = 65,
    RECORD_JOB = 70,
    RECORD_LOST_RUN = 72,
    RECORD_TRIGGER = 77,
    RECORD_RECEIPT = 80,
    RECORD_SCRIPT_CALL = 85,
    RECORD_BLOB = 1000, /* never restored: the shell reads one when a message needs it */
};

struct write {
    enum record_kind kind;
    ProtobufCBinaryData key;
    ProtobufCBinaryData value; /* without data: delete the record */
};

struct effect {
    struct address to;
    Envelope *envelope;
    ProtobufCBinaryData *blobs; /* keys of the blobs that, joined, are the payload that the body still lacks */
    size_t blob_count;
    bool leaves_site; /* so the payload must be trimmed for the journey */
    bool is_kept;     /* by its recipient, which asks for the large blobs that it lacks */
};

struct batch {
    arena *pool; /* holds all that the arrays point to; the core uses it for scratch too */
    int64_t now;
    GArray *writes;          /* of struct write */
    GArray *changes;         /* of ProtobufCBinaryData: packed Changes for the outbox */
    GArray *effects;         /* of struct effect */
    GPtrArray *script_calls; /* of ScriptCall: programs to run afterwards */
    GPtrArray *notes;        /* of strings, for the log */
};

struct batch *batch_new(void);
void batch_free(struct batch *batch);

/* Whether it has nothing to store, send or run. */
bool batch_is_empty(const struct batch *batch);

/* Keys that sort as their numbers or names do. */
ProtobufCBinaryData batch_number_key(struct batch *batch, uint64_t number);
ProtobufCBinaryData batch_name_key(const char *name);

/* All of these copy what they are given. */
void batch_put(struct batch *batch, enum record_kind kind, ProtobufCBinaryData key, const void *message);
void batch_put_bytes(struct batch *batch, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value);
void batch_delete(struct batch *batch, enum record_kind kind, ProtobufCBinaryData key);
void batch_record(struct batch *batch, const Change *change);

/* body may be NULL. The effect may be completed until the next one is added. */
struct effect *batch_send(struct batch *batch, struct address to, Verb verb, const void *body);
