/* Carries messages from the library's threads to the loop's. */
#pragma once

#include "common/bus/bus.h"

typedef struct inbox inbox;

inbox *inbox_new(uv_loop_t *loop, struct bus_listener listener);
void inbox_set_listener(inbox *box, struct bus_listener listener);

/* On any thread. A full inbox blocks, which leaves the backlog to the library and its limits. */
void inbox_add(inbox *box, struct message *message); /* takes message->pool; without an envelope, it is a bounce */
void inbox_note_connection(inbox *box);
void inbox_note_peers(inbox *box);

/* On the loop's thread. Once it is shut, nothing blocks or is delivered. It may be freed when no thread uses it. */
void inbox_shut(inbox *box);
void inbox_free(inbox *box);
