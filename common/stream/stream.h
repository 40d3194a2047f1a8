/* The connection between a command and one node of a step: Frames over TCP, encrypted with the step's key.
 * The program must ignore or block SIGPIPE. */
#pragma once

#include <uv.h>

#include "common/base/pb.h"
#include "proto/stream.pb-c.h"

enum {
    STREAM_CHUNK_BYTES = 64 << 10, /* the most input, output or tunnel data to put in one frame */
    STREAM_INPUT_WINDOW = 1 << 20,
};

typedef struct stream stream;

/* Called on the loop, never from within a stream function, and never after stream_close. */
struct stream_handler {
    /* The frame is borrowed for the call. */
    void (*receive)(void *context, stream *link, const Frame *frame);
    /* Optional: a congested stream has room again. */
    void (*drained)(void *context, stream *link);
    /* The peer has hung up (why is NULL) or the connection has failed. The handler must call stream_close. */
    void (*ended)(void *context, stream *link, const GError *why);
    void *context;
};

/* Calls a command. Frames may be sent at once. A failure to connect is reported through ended. */
stream *stream_connect(uv_loop_t *loop, const Endpoint *endpoint, struct stream_handler handler);

/* Gives an accepted stream a context of its own, in place of its listener's. */
void stream_set_context(stream *link, void *context);

/* Queues a frame. Whoever has bulk data stops producing while the stream is congested. */
void stream_send(stream *link, const Frame *frame);
bool stream_is_congested(const stream *link);

/* STREAM_SEND(link, .has_signal = true, .signal = SIGINT). */
#define STREAM_SEND(link, ...) stream_send(link, &(Frame){PROTOBUF_C_MESSAGE_INIT(&frame__descriptor), __VA_ARGS__})

/* While paused it reads no more from the network, though frames that it has read already still arrive. */
void stream_pause(stream *link, bool paused);

/* Sends what is queued and then hangs up. The stream ends when the peer has done the same. */
void stream_finish(stream *link);

/* Frees the stream and drops whatever is still queued. The loop must run once more to finish. */
void stream_close(stream *link);

typedef struct stream_listener stream_listener;

/* Listens on a free port from first_port to last_port, or on any if they are 0, with a fresh key. Each caller
 * that proves the key becomes a stream, which handler first sees with its first frame and then owns. */
stream_listener *stream_listen(uv_loop_t *loop, const char *host, unsigned first_port, unsigned last_port,
                               struct stream_handler handler, GError **err);

/* What to tell the nodes; the listener owns it. It names host, or all of this machine's addresses if that was NULL. */
Endpoint *stream_listener_endpoint(stream_listener *listener);

/* Streams that handler has seen stay open. */
void stream_listener_close(stream_listener *listener);
