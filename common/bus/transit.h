/* The large messages that are on their way to other sites. A slow link takes longer over one than its sender waits
 * before repeating it, and the repeats would fill the link for good. So each is followed by a mark, which the recipient
 * sends back; and until a mark has come back, only another mark is sent in place of a repeat. Safe on any thread. */
#pragma once

#include "common/base/pb.h"

enum {
    TRANSIT_MOST_BYTES = 16 << 20, /* to one recipient */
};

typedef struct transit transit;

transit *transit_new(void);
void transit_free(transit *messages);

/* Whether to send the message: not if it is on its way, nor if too much else is. Either way, mark gets the number of
 * the mark that is to follow. now is in microseconds, by the monotonic clock. */
bool transit_admit(transit *messages, const char *subject, GBytes *packed, int64_t now, uint64_t *mark);

/* A mark has come back, so all that was sent to the subject before it has arrived or been lost. */
void transit_clear(transit *messages, const char *subject, uint64_t mark);
