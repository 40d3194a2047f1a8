/* skerry-pmix's end of the socket to its shepherd. Both calls block. */
#pragma once

#include "common/base/pb.h"
#include "proto/pmix.pb-c.h"

/* Safe on any thread. */
void notes_send(const PmixNote *note);
#define NOTES_SEND(...) notes_send(&(PmixNote){PROTOBUF_C_MESSAGE_INIT(&pmix_note__descriptor), __VA_ARGS__})

/* NULL once the shepherd has hung up. */
const PmixNote *notes_receive(arena *pool);
