/* Keeps each controller's policy up to date. Everything here is for the loop's thread. */
#pragma once

#include "dbd/server/server.h"
#include "proto/cluster.pb-c.h"

/* It calls edited after each change that it makes to the policy by itself, such as taking a drained cluster out of its
 * federation. */
struct publisher *publisher_open(struct server *server, void (*edited)(struct server *server));

/* After the workers have stopped. It answers the requests that are still waiting. The loop must run once more to
 * finish. */
void publisher_close(struct publisher *publisher);

/* A controller whose beacon shows another version is sent the current one. */
void publisher_receive_beacon(struct publisher *publisher, struct address from, const ClusterBeacon *beacon);

/* A controller has not understood the policy that it was sent. */
void publisher_receive_refusal(struct publisher *publisher, struct address from, const Failure *failure);

/* Whether this controller has been heard from, and is at the site that its cluster belongs to. */
bool publisher_knows(const struct publisher *publisher, struct address controller);

/* The struct address of each controller that has been heard from lately. The caller frees the array. */
GArray *publisher_in_reach(const struct publisher *publisher);

/* A change has committed. */
void publisher_refresh(struct publisher *publisher);

/* Likewise, and answers the request once each reachable controller has stored the change. Notices name the others. */
void publisher_reply_when_stored(struct publisher *publisher, struct request *request);

/* This dbd has just become the primary. It was not listening before, so every controller counts as just heard from. */
void publisher_become_primary(struct publisher *publisher);
