/* The feeds from the controllers: dbd pulls each one's outbox in order, stores it, and sends back the usage counters.
 * Everything here is for the loop's thread. */
#pragma once

#include "dbd/server/server.h"
#include "proto/cluster.pb-c.h"

struct feeds *feeds_open(struct server *server);

/* After the workers have stopped. The loop must run once more to finish. */
void feeds_close(struct feeds *feeds);

/* A sign of life. One that was stored before a restart starts the feed without waiting for the next. */
void feeds_receive_beacon(struct feeds *feeds, struct address controller, const ClusterBeacon *beacon);

/* Takes a FEED_BATCH, and its pool. */
void feeds_receive_batch(struct feeds *feeds, struct message *message);

/* The controller at a site that was last heard from; NULL if none is within reach. */
const struct address *feeds_find_controller(const struct feeds *feeds, const char *site);

/* Messages may have been lost. */
void feeds_note_reconnection(struct feeds *feeds);

/* An edit has committed, which may have reset usage, or changed a QOS or a federation. */
void feeds_note_edit(struct feeds *feeds);

/* A site's feeds have been closed, or opened again, in the database. */
void feeds_note_departure(struct feeds *feeds, const char *site);

/* Calls done, which takes the array of their names, once all is stored that each reachable controller has committed
 * by now. It gives up on all of them when the timeout has passed, and sooner on one that has gone silent. */
typedef void (*catch_up_done)(void *context, GPtrArray *clusters);
void feeds_catch_up(struct feeds *feeds, uint64_t timeout_ms, catch_up_done done, void *context);

/* Each second: starts the maintenance that is due. */
void feeds_tick(struct feeds *feeds);
