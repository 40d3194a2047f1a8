/* The controller's dealings with the other members of its federation. */
#pragma once

#include "cluster/base/request.h"
#include "federation/protocol/window.h"
#include "proto/federation.pb-c.h"

/* How often a question that has had no answer is asked again. */
#define FED_REPEAT_SECONDS 3

struct peer_cluster {
    const char *name; /* interned */
    uint64_t epoch;   /* 0 until it has been heard */
    int64_t heard_at;
    bool reachable;
    bool at_this_site;
    int64_t slow_until; /* its grants have lately been slow to come, so nodes are held longer for them */
    bool due;           /* only while things are being repeated: whether they are repeated to this one */
    unsigned index;     /* from 0, in the order that peers became known */

    /* As one that may run this cluster's jobs. */
    struct window window;
    bool offers_due; /* they are to be repeated at the end of this batch */
    uint64_t last_token;
    GList likeliest_link;

    GHashTable *received_offers; /* the number of one of its lots, to the job that queues here for that */

    /* What it is to be sent at the end of this batch, in the batch's pool. */
    Post post;
    GHashTable *offers; /* Caller to Offers */
    size_t bulk;
};

struct fed {
    GHashTable *peers; /* by interned name */
    uint32_t last_stamp;
    int64_t next_repeat;
    int64_t next_thorough_repeat;

    GHashTable *lots; /* the set of them, by key */
    GHashTable *lots_by_number;
    GHashTable *lots_by_array;
    bool keeps_apart;  /* a peer's job_submit.lua must see each job, so each is a lot by itself */
    GQueue unoffered;  /* own jobs that are ready, and in no lot yet */
    GQueue stale_lots; /* those whose offers may be out of date */
    GQueue awaited;    /* sent offers, by when their answers are due */
    GHashTable *away;  /* the set of own jobs that another cluster is running */

    /* Guesses at who has room, which may be wrong. */
    GQueue likeliest;                      /* every peer: those that took a job lately first */
    struct peer_cluster *last_takers[256]; /* by the hash of a lot, so that it outlasts the lot */

    GQueue unanswered;  /* offers whose origins are to hear at the end of the batch if there is no room */
    GHashTable *claims; /* token to the job that holds resources, or was granted */
    GQueue unreported;
    GHashTable *unknown_grants; /* a job's id to why its grant was not understood, until the next thorough repeat */
};

struct fed *fed_new(void);
void fed_free(struct fed *fed);

/* name is interned. */
struct peer_cluster *fed_peer(struct core *core, const char *name);

/* Add a copy of a message, or a number, to a field of the Post for the peer of that name. */
#define FED_POST(core, peer, field, item) \
    FED_POST_VALUE(core, peer, field, pb_copy((core)->batch->pool, item), \
                   protobuf_c_message_get_packed_size(&(item)->base))
#define FED_POST_NUMBER(core, peer, field, number) FED_POST_VALUE(core, peer, field, number, 0)
#define FED_POST_VALUE(core, peer, field, value, bytes) \
    do { \
        Post *post = fed_post(core, peer, (bytes) + sizeof(uint64_t)); \
        PB_ADD((core)->batch->pool, post, field, value); \
    } while (0)
Post *fed_post(struct core *core, const char *name, size_t bytes);

/* The offer must be in the batch's pool. */
void fed_add_offer(struct core *core, struct peer_cluster *peer, const Caller *caller, Offer *offer);

/* A number that this cluster has never given out before, greater than all that it has. */
uint64_t fed_stamp(struct core *core);

static inline uint64_t fed_stamp_epoch(uint64_t stamp)
{
    return stamp >> 32;
}

struct address fed_address(const char *cluster);

/* At the end of each batch. */
void fed_send_all(struct core *core);
