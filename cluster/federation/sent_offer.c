#include "cluster/federation/sent_offer.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"

/* More than a round trip between continents and a commit. */
#define ANSWER_MS 300

struct sent_offer *sent_offer_find(const struct lot *lot, const struct peer_cluster *peer)
{
    return lot && peer->index < lot->sent_offers->len ? lot->sent_offers->pdata[peer->index] : NULL;
}

struct sent_offer *sent_offer_new(struct lot *lot, struct peer_cluster *peer)
{
    struct sent_offer *sent_offer = g_new(struct sent_offer, 1);
    *sent_offer = (struct sent_offer){.lot = lot, .peer = peer};
    if (lot->sent_offers->len <= peer->index)
        g_ptr_array_set_size(lot->sent_offers, (int)peer->index + 1);
    lot->sent_offers->pdata[peer->index] = sent_offer;
    return sent_offer;
}

void sent_offer_free(struct core *core, struct sent_offer *sent_offer)
{
    window_leave(&sent_offer->seat);
    sent_offer_stop_awaiting(core, sent_offer);
    sent_offer->lot->sent_offers->pdata[sent_offer->peer->index] = NULL;
    g_free(sent_offer->refusal);
    g_free(sent_offer);
}

void sent_offer_withdraw(struct core *core, struct sent_offer *sent_offer)
{
    if (sent_offer_is_out(sent_offer))
        FED_POST_NUMBER(core, sent_offer->peer->name, withdrawals, sent_offer->lot->number);
    sent_offer_free(core, sent_offer);
}

void sent_offer_send(struct core *core, struct sent_offer *sent_offer, uint32_t count)
{
    arena *pool = core->batch->pool;
    const struct job *job = lot_first(sent_offer->lot);
    Offer *offer = PB_NEW(pool, offer);
    offer->lot = sent_offer->lot->number;
    offer->count = sent_offer->count = count;
    if (count == 0)
        sent_offer_stop_awaiting(core, sent_offer);
    offer->has_pressing = offer->pressing = sent_offer_is_awaited(sent_offer);
    offer->id = sent_offer->id = job_id(job);
    offer->revision = job->siblings->revision;
    PB_SET(offer, is_batch, job_is_batch(job));
    offer->submit_time = job->status.submit_time;
    offer->eligible_time = job->status.eligible_time;
    for (size_t i = 0; i < job->component_count; i++) {
        const JobSpec asked = spec_whole(job->siblings->asked[i]);
        PB_ADD(pool, offer, specs, pb_pack_in(pool, &asked));
    }
    fed_add_offer(core, sent_offer->peer, job->owner, offer);
}

void sent_offer_await(struct core *core, struct sent_offer *sent_offer)
{
    sent_offer_stop_awaiting(core, sent_offer);
    sent_offer->awaited_until_ms = core->now_ms + ANSWER_MS;
    sent_offer->awaited_link.data = sent_offer;
    g_queue_push_tail_link(&core->fed->awaited, &sent_offer->awaited_link);
}

void sent_offer_stop_awaiting(struct core *core, struct sent_offer *sent_offer)
{
    if (g_steal_pointer(&sent_offer->awaited_link.data))
        g_queue_unlink(&core->fed->awaited, &sent_offer->awaited_link);
}
