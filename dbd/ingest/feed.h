/* What dbd keeps in memory of one cluster's feed. Private to this folder. */
#pragma once

#include "dbd/ingest/feeds.h"
#include "dbd/ledger/counters.h"

/* The writer's work for a feed, most urgent first. A feed has at most one chore under way. */
enum chore {
    CHORE_ENROL,
    CHORE_STORE,
    CHORE_SHARE,
    CHORE_UPKEEP,
    CHORE_COUNT
};

/* A message that is kept, with the pool that holds it. */
struct kept {
    arena *pool;
    const void *body;
};

/* The chore under way has this to itself, on the writer's thread; the loop reads it between chores. */
struct workbench {
    enum chore chore;
    struct address controller;
    struct kept beacon; /* as it was enrolled */
    struct kept batch;
    struct book book;
    tally *counters; /* NULL until they are next needed */
    char *basis;     /* that they were built on */
    char *members;   /* who was last sent them, with commas */
    bool share_all;
    struct kept usage; /* UsageCounters, for the loop to send */
    bool has_backlog;
    bool more_upkeep;
    uint32_t last_id;
};

struct feed {
    struct feeds *all;
    struct address controller;
    struct kept beacon;
    struct kept batch; /* the latest that waits to be stored */
    bool due[CHORE_COUNT];
    bool busy;
    bool enrolled;
    bool failing;     /* and the log has been told */
    bool refused;     /* it claims the name of another site's cluster */
    bool at_head;     /* at some time since it was enrolled */
    bool has_backlog; /* after the last batch */
    bool usage_changed;
    bool share_all;
    struct book book; /* as last committed */
    uint32_t last_id; /* of its jobs, when it was enrolled */

    /* By the loop's clock, in milliseconds. */
    uint64_t heard_at;
    uint64_t pulled_at;

    /* The answer to a token gives the head to reach; the token is met once that is stored. */
    uint64_t token_wanted;
    uint64_t token_answered;
    uint64_t token_head;
    uint64_t token_met;

    struct workbench bench;
};

struct feeds {
    struct server *server;
    GHashTable *by_name;
    GQueue waiters; /* oldest first */
    uint64_t last_token;
    int64_t minute; /* of the last tick */
    uv_timer_t share_timer;
    uint64_t rests_until;    /* no counters are sent before this */
    uv_timer_t waiter_timer; /* runs only while there are waiters */
    bool closing;
};

static inline void kept_clear(struct kept *message)
{
    g_clear_pointer(&message->pool, arena_free);
    message->body = NULL;
}

/* In milliseconds. */
static inline uint64_t clock_of(const struct feed *feed)
{
    return uv_now(feed->all->server->loop);
}

/* pull.c */

/* Whether its controller has been heard from lately. */
bool feed_is_reachable(const struct feed *feed);

/* Asks the controller for what follows the stored position. */
void feed_pull(struct feed *feed);

/* Lets go of the requests that need wait no longer. */
void feeds_release_waiters(struct feeds *all);

/* tasks.c */

/* Starts the most urgent task that is due, unless one is under way. */
void feed_work(struct feed *feed);

/* Has its counters sent soon, along with whatever else changes meanwhile. */
void feed_share_soon(struct feed *feed);

/* Has every cluster's counters sent in full: a controller that was away may have missed any in its federation. */
void feeds_share_everything(struct feeds *all);
