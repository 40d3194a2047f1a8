/* The shepherd's end of a socket to one of the user's processes, which can neither block it nor fill its memory. */
#pragma once

#include "noded/step/step.h"

typedef struct channel channel;

/* Takes the first message from what has arrived, and returns its size, or 0 if it is not all there yet. */
typedef size_t channel_reader(void *context, const uint8_t *data, size_t size);

/* Lives in the step's pool. The caller owns *far_end. The channel closes itself when the process hangs up, or when
 * more than limit bytes are waiting in either direction. */
channel *channel_open(struct step *step, size_t limit, channel_reader *reader, void *context, int *far_end,
                      GError **err);

/* These do nothing once it is closed. */
void channel_send(channel *link, const void *data, size_t size);
void channel_close(channel *link);

/* Reads what has been sent so far, so that a process's last messages are handled before its exit. */
void channel_catch_up(channel *link);
