/* Turns a fuzzer's bytes into well-formed messages, so that its time goes on what they mean. Every choice uses up
 * bytes; once they run out, every choice is the first. */
#pragma once

#include "common/base/pb.h"

struct inventor {
    ProtobufCBinaryData bytes;
    const char *const *words; /* likely values for strings */
    size_t word_count;
    arena *pool;
};

/* Below count, which is at most 256. */
size_t invent_choice(struct inventor *source, size_t count);

/* In the pool, with every required field. */
void *invent_message(struct inventor *source, const ProtobufCMessageDescriptor *type);
