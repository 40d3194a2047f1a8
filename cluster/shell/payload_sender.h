/* Sends the messages that need a payload from the store. Small payloads go with their message, at once. Of large ones,
 * a noded is told only the keys, and asks for those that it lacks, a chunk at a time. Those chunks, and large payloads
 * for anyone else, go through the bulk queue. For the writer's thread. */
#pragma once

#include "cluster/store/store.h"
#include "common/bus/bus.h"

/* Borrows both. */
struct payload_sender *payload_sender_new(store *disk, bus *link);
void payload_sender_free(struct payload_sender *sender);

/* For an effect that has blobs. ERR__NOT_FOUND if one is no longer stored. */
bool payload_sender_send(struct payload_sender *sender, const struct effect *effect, GError **err);
