/* The state that all of skerry-dbd shares. Everything here is for the loop's thread. */
#pragma once

#include "common/bus/bus.h"
#include "dbd/db/workers.h"
#include "dbd/server/request.h"

struct server {
    uv_loop_t *loop;
    bus *bus;
    const struct dbd_conf *conf;
    db_workers *writer;      /* one thread, for every change to the database */
    db_workers *readers;     /* several, for people's queries */
    db_workers *own_readers; /* for the beacon and the policy, which must not wait for those */
    struct feeds *feeds;
    struct admissions *admissions;
    struct publisher *publisher;
    struct lease_manager *lease_manager;
    GHashTable *requests; /* those that have not been answered */

    int64_t stored_answer_at; /* for the writer's thread alone: by the monotonic clock, in seconds; or 0 */
};

/* Sends a request's answer and frees the request. */
void server_reply(struct server *server, struct request *request);

/* Frees a request without answering it. */
void server_drop(struct server *server, struct request *request);
