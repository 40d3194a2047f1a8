/* One connection to nats-server, subscribed to what is addressed to a daemon. */
#pragma once

#include "common/bus/bus.h"

typedef struct bus_connection bus_connection;

/* Called on the library's threads, and never after bus_connection_close has returned. With none, the connection only
 * sends. */
struct bus_connection_handler {
    /* The data is NULL when the server reports that nobody listens where a message with this return subject went. */
    void (*receive)(void *context, const char *subject, ProtobufCBinaryData data);
    void (*connected)(void *context); /* first, again, or after losing messages */
    void *context;
};

/* At home, messages arrive in order, on one thread. The border has threads of its own. */
bus_connection *bus_connection_open(const struct bus_settings *settings, bool at_border,
                                    struct bus_connection_handler handler, GError **err);
void bus_connection_close(bus_connection *link);

/* As last reported by the library, which takes 12 to 15 s to give up a server that hangs. It never waits. */
bool bus_connection_is_up(bus_connection *link);

/* Dropped, and false, while there is no connection: a request that was given up on must not arrive later.
 * return_subject may be NULL. */
bool bus_connection_publish(bus_connection *link, const char *subject, const char *return_subject, GBytes *data);

void bus_connection_flush(bus_connection *link);
