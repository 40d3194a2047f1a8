/* Storing a batch of a controller's outbox, together with the position that it reaches. */
#pragma once

#include "dbd/ledger/counters.h"
#include "proto/envelope.pb-c.h"

/* Whether the batch goes on from the ledger state's position. One that repeats what is stored does not. */
bool batch_follows(const struct ledger_state *ledger, const FeedBatch *batch);

/* Stores a batch that follows, from a controller at site, in the writer's transaction, and writes the ledger state. It
 * keeps the counters (unless NULL) true to the ledger; if the transaction does not commit, they must be thrown away. It
 * stops short of a change that this release does not know, and says so in the ledger state. */
bool batch_store(db *conn, struct ledger_state *ledger, const char *site, const Envelope *envelope,
                 const FeedBatch *sent, counter_set *counters, GError **err);

/* Ends all that the cluster has open, at its last word. The caller then writes the ledger state. */
bool batch_close_open(db *conn, arena *pool, struct ledger_state *ledger, counter_set *counters, GError **err);
