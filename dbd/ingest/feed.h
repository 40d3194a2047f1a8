/* What dbd keeps in memory of one cluster's feed. Private to this folder. */
#pragma once

#include "dbd/ingest/feeds.h"
#include "dbd/ledger/counters.h"

/* The writer's work for a feed, most urgent first. A feed has at most one task under way. */
enum feed_task {
    TASK_REGISTER,
    TASK_STORE,
    TASK_SEND_USAGE,
    TASK_MAINTAIN,
    TASK_COUNT
};

/* A message that is kept, with the pool that holds it. */
struct saved_message {
    arena *pool;
    const void *body;
    const Envelope *envelope; /* of a batch */
};

/* The task under way has this to itself, on the writer's thread; the loop reads it between tasks. */
struct task_state {
    enum feed_task kind;
    struct address controller;
    struct saved_message beacon; /* as it was registered */
    struct saved_message batch;
    struct ledger_state ledger;
    counter_set *counters; /* NULL until they are next needed */
    char *basis;           /* that they were built on */
    char *members;         /* who was last sent them, with commas */
    bool send_all;
    struct saved_message usage; /* UsageCounters, for the loop to send */
    bool has_backlog;
    bool more_maintenance;
    uint32_t last_id;
};

struct feed {
    struct feeds *feeds;
    struct address controller;
    struct saved_message beacon;
    struct saved_message batch; /* the latest that waits to be stored */
    bool due[TASK_COUNT];
    bool busy;
    bool registered;
    bool failing;     /* and the log has been told */
    bool refused;     /* it claims the name of another site's cluster */
    bool at_head;     /* at some time since it was registered */
    bool has_backlog; /* after the last batch */
    bool usage_changed;
    bool send_all;
    struct ledger_state ledger; /* as last committed */
    uint32_t last_id;           /* of its jobs, when it was registered */
    uint64_t epoch;             /* of its controller, then */

    /* By the loop's clock, in milliseconds. */
    uint64_t heard_at;
    uint64_t pulled_at;

    /* The answer to a token gives the head to reach; the token is met once that is stored. */
    uint64_t token_wanted;
    uint64_t token_answered;
    uint64_t token_head;
    uint64_t token_met;

    struct task_state task;
};

struct feeds {
    struct server *server;
    GHashTable *by_name;
    GQueue waiters; /* oldest first */
    uint64_t last_token;
    int64_t minute; /* of the last tick */
    uv_timer_t usage_timer;
    uint64_t paused_until;   /* no counters are sent before this */
    uv_timer_t waiter_timer; /* runs only while there are waiters */
    bool closing;
};

static inline void saved_message_clear(struct saved_message *message)
{
    g_clear_pointer(&message->pool, arena_free);
    message->body = NULL;
}

/* In milliseconds. */
static inline uint64_t feed_now(const struct feed *feed)
{
    return uv_now(feed->feeds->server->loop);
}

/* pull.c */

/* Whether its controller has been heard from lately. */
bool feed_is_reachable(const struct feed *feed);

/* Asks the controller for what follows the stored position. */
void feed_pull(struct feed *feed);

/* Lets go of the requests that need wait no longer. */
void feeds_release_waiters(struct feeds *feeds);

/* tasks.c */

/* Starts the most urgent task that is due, unless one is under way. */
void feed_start_task(struct feed *feed);

/* Has its counters sent soon, along with whatever else changes meanwhile. */
void feed_send_usage_soon(struct feed *feed);

/* Has every cluster's counters sent in full: a controller that was away may have missed any in its federation. */
void feeds_resend_all_usage(struct feeds *feeds);
