/* What the files of this folder share. */
#pragma once

#include "cluster/core/core.h"
#include "common/conf/conf.h"
#include "proto/node.pb-c.h"
#include "proto/simulation.pb-c.h"

/* A cluster. */
struct host {
    struct conf *conf;
    struct core *core;
    GHashTable *by_id;     /* the actors that originate here */
    GHashTable *by_serial; /* those whose script its nodes hold */
    bool has_input;        /* it has had a message since its last flush */
};

/* A job. */
struct actor {
    const SimulatedJob *job;
    Fate *fate;
    size_t refusals;
    struct host *origin; /* once one has accepted it */
    uint32_t id;

    struct host *runner; /* these describe its current run */
    StepKey script;
    uint32_t seconds_done;
    int64_t due; /* when its script will exit */
    GSequenceIter *ending;
};

struct world {
    struct host *hosts;
    size_t host_count;
    struct actor *actors;
    size_t actor_count;
    GSequence *endings; /* of the actors that are running, by due */
    size_t waiting;     /* accepted, and never started */
    size_t done;
    int64_t now_ms;
    ProtobufCBinaryData payload; /* every job's */
    arena *pool;
};

/* post.c: the messages that the bus would carry. */
void post_tell(struct world *world, struct host *to, enum role from, Verb verb, const void *body);
void post_submit(struct world *world, struct actor *actor);
void post_settle(struct world *world); /* until no cluster has anything more to say */

/* nodes.c: what the nodes would do. */
void nodes_say_hello(struct world *world, struct host *host, bool in_full);
void nodes_obey(struct world *world, struct host *host, const Envelope *order, arena *scratch);
void nodes_follow(struct world *world, struct host *host, const Segment *segment);
void nodes_end_due(struct world *world);
int64_t nodes_next_end(const struct world *world); /* in milliseconds; INT64_MAX if nothing runs */

/* NULL if there is none of that name. */
struct host *world_find_host(const struct world *world, const char *cluster);
