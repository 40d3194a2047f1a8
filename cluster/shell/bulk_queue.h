/* The thread that sends large messages, the smallest first and one at a time, so that replies and beacons never wait
 * behind more than one. It drops what it has no room or time for: whoever needs a message has it repeated. */
#pragma once

#include "common/bus/bus.h"

struct bulk_message {
    arena *pool;      /* holds all of this */
    const char *name; /* the same in a repeat */
    size_t size;
    bool was_asked_for; /* so its recipient sets the pace */
    struct address to;
    Envelope *envelope;
    GPtrArray *parts; /* of GBytes, for complete */

    /* Gives the envelope the rest of its body, on the queue's thread. False if it cannot be sent. */
    bool (*complete)(struct bulk_message *message);

    int64_t queued_at;
};

struct bulk_queue *bulk_queue_start(bus *link);

/* False if it has a message of that name already, or no room. */
bool bulk_queue_wants(struct bulk_queue *queue, const char *name, size_t size);

/* Takes a message that it wants. */
void bulk_queue_add(struct bulk_queue *queue, struct bulk_message *message);

/* Drops what is left, and frees it. */
void bulk_queue_stop(struct bulk_queue *queue);

void bulk_message_free(struct bulk_message *message);
