#include "cluster/federation/fed.h"

#include "cluster/federation/lot.h"

/* Once this much has gathered for a peer it is sent, so that no message outgrows the bus. */
#define MAX_BULK (1 << 20)

static void peer_free(void *item)
{
    struct peer_cluster *peer = item;
    g_hash_table_unref(peer->offers);
    g_hash_table_unref(peer->received_offers);
    g_free(peer);
}

struct fed *fed_new(void)
{
    struct fed *fed = g_new0(struct fed, 1);
    fed->peers = g_hash_table_new_full(g_str_hash, NULL, NULL, peer_free);
    fed->away = g_hash_table_new(job_hash, NULL);
    fed->lots = lots_new();
    fed->lots_by_array = g_hash_table_new(NULL, NULL);
    fed->lots_by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
    fed->claims = g_hash_table_new(g_int64_hash, g_int64_equal);
    fed->unknown_grants = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return fed;
}

void fed_free(struct fed *fed)
{
    g_hash_table_unref(fed->peers);
    g_hash_table_unref(fed->away);
    g_hash_table_unref(fed->lots);
    g_hash_table_unref(fed->lots_by_array);
    g_hash_table_unref(fed->lots_by_number);
    g_hash_table_unref(fed->claims);
    g_hash_table_unref(fed->unknown_grants);
    g_free(fed);
}

static unsigned hash_caller(const void *caller)
{
    return ((const Caller *)caller)->uid;
}

/* Each origin begins with its peers in an order of its own, so that they do not all ask the same one first. */
static struct peer_cluster *add_peer(struct core *core, const char *name)
{
    struct fed *fed = core->fed;
    struct peer_cluster *peer = g_new0(struct peer_cluster, 1);
    peer->name = name;
    peer->index = g_hash_table_size(fed->peers);
    peer->received_offers = g_hash_table_new(g_int64_hash, g_int64_equal);
    post__init(&peer->post);
    peer->offers = g_hash_table_new(hash_caller, NULL);
    peer->likeliest_link.data = peer;
    unsigned place = (g_str_hash(name) + g_str_hash(core->name)) % (peer->index + 1);
    g_queue_push_nth_link(&fed->likeliest, (int)place, &peer->likeliest_link);
    g_hash_table_insert(fed->peers, (void *)name, peer);
    return peer;
}

struct peer_cluster *fed_peer(struct core *core, const char *name)
{
    struct peer_cluster *peer = g_hash_table_lookup(core->fed->peers, name);
    return peer ? peer : add_peer(core, name);
}

struct address fed_address(const char *cluster)
{
    return (struct address){.role = ROLE_CTLD, .cluster = cluster};
}

static void send_gathered(struct core *core, struct peer_cluster *peer)
{
    if (post__get_packed_size(&peer->post))
        batch_send(core->batch, fed_address(peer->name), VERB__FED_POST, &peer->post);
    post__init(&peer->post);

    GHashTableIter each;
    void *caller, *offers;
    for (g_hash_table_iter_init(&each, peer->offers); g_hash_table_iter_next(&each, &caller, &offers);) {
        Envelope *envelope = batch_send(core->batch, fed_address(peer->name), VERB__FED_OFFERS, offers)->envelope;
        envelope->caller = pb_copy(core->batch->pool, caller);
    }
    g_hash_table_remove_all(peer->offers);
    peer->bulk = 0;
}

static void make_room(struct core *core, struct peer_cluster *peer, size_t bytes)
{
    if (peer->bulk >= MAX_BULK)
        send_gathered(core, peer);
    peer->bulk += bytes;
}

Post *fed_post(struct core *core, const char *name, size_t bytes)
{
    struct peer_cluster *peer = fed_peer(core, name);
    make_room(core, peer, bytes);
    return &peer->post;
}

void fed_add_offer(struct core *core, struct peer_cluster *peer, const Caller *caller, Offer *offer)
{
    make_room(core, peer, offer__get_packed_size(offer));
    Offers *offers = g_hash_table_lookup(peer->offers, caller);
    if (!offers)
        g_hash_table_insert(peer->offers, (void *)caller, offers = PB_NEW(core->batch->pool, offers));
    PB_ADD(core->batch->pool, offers, offers, offer);
}

uint64_t fed_stamp(struct core *core)
{
    if (core->fed->last_stamp == UINT32_MAX) {
        core->record.epoch++;
        core->record_changed = true;
    }
    return core->record.epoch << 32 | ++core->fed->last_stamp;
}

void fed_send_all(struct core *core)
{
    EACH_VALUE (struct peer_cluster, peer, core->fed->peers)
        if (peer->bulk)
            send_gathered(core, peer);
}
