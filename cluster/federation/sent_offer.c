#include "cluster/federation/sent_offer.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"

/* More than a round trip between continents and a commit. */
#define ANSWER_MS 300

struct tender *tender_find(const struct lot *lot, const struct peer_cluster *peer)
{
    return lot && peer->index < lot->tenders->len ? lot->tenders->pdata[peer->index] : NULL;
}

struct tender *tender_new(struct lot *lot, struct peer_cluster *peer)
{
    struct tender *tender = g_new(struct tender, 1);
    *tender = (struct tender){.lot = lot, .peer = peer};
    if (lot->tenders->len <= peer->index)
        g_ptr_array_set_size(lot->tenders, (int)peer->index + 1);
    lot->tenders->pdata[peer->index] = tender;
    return tender;
}

void tender_free(struct core *core, struct tender *tender)
{
    window_leave(&tender->seat);
    tender_stop_awaiting(core, tender);
    tender->lot->tenders->pdata[tender->peer->index] = NULL;
    g_free(tender->refusal);
    g_free(tender);
}

void tender_withdraw(struct core *core, struct tender *tender)
{
    if (tender_is_out(tender))
        FED_POST_NUMBER(core, tender->peer->name, withdrawals, tender->lot->number);
    tender_free(core, tender);
}

void tender_send(struct core *core, struct tender *tender, uint32_t count)
{
    arena *pool = core->batch->pool;
    const struct job *job = lot_first(tender->lot);
    Offer *offer = PB_NEW(pool, offer);
    offer->lot = tender->lot->number;
    offer->count = tender->count = count;
    if (count == 0)
        tender_stop_awaiting(core, tender);
    offer->has_pressing = offer->pressing = tender_is_awaited(tender);
    offer->id = tender->id = job_id(job);
    offer->revision = job->roam->revision;
    PB_SET(offer, is_batch, job_is_batch(job));
    offer->submit_time = job->status.submit_time;
    offer->eligible_time = job->status.eligible_time;
    for (size_t i = 0; i < job->component_count; i++) {
        const JobSpec asked = spec_whole(job->roam->asked[i]);
        PB_ADD(pool, offer, specs, pb_pack_in(pool, &asked));
    }
    fed_add_offer(core, tender->peer, job->roam->caller, offer);
}

void tender_await(struct core *core, struct tender *tender)
{
    tender_stop_awaiting(core, tender);
    tender->awaited_until_ms = core->now_ms + ANSWER_MS;
    tender->awaited_link.data = tender;
    g_queue_push_tail_link(&core->fed->awaited, &tender->awaited_link);
}

void tender_stop_awaiting(struct core *core, struct tender *tender)
{
    if (g_steal_pointer(&tender->awaited_link.data))
        g_queue_unlink(&core->fed->awaited, &tender->awaited_link);
}
