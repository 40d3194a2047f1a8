#include "cluster/federation/offer.h"

#include "cluster/federation/sent_offer.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"

enum {
    MAX_REFUSAL_BYTES = 300,
    /* Each peer that is asked in vain is replaced, and this many more are asked: 1, 3, 9 and 27 in four round trips. */
    WIDENING = 2,
};

static bool is_ready(const struct job *job)
{
    return job_is_pending(job) && !job_claim(job) && job->status.eligible_time;
}

static void mark_stale(struct core *core, struct lot *lot)
{
    if (lot->stale_link.data)
        return;
    lot->stale_link.data = lot;
    g_queue_push_tail_link(&core->fed->stale_lots, &lot->stale_link);
}

void offers_forget(struct core *core, struct job *job)
{
    struct lot *lot = job->siblings->lot;
    if (g_steal_pointer(&job->siblings->unoffered_link.data))
        g_queue_unlink(&core->fed->unoffered, &job->siblings->unoffered_link);
    if (!lot)
        return;
    lot->is_misnamed |= lot_first(lot) == job && !job_is_active(job) && !job_claim(job);
    lot_leave(job);
    mark_stale(core, lot);
}

static void note_change(struct core *core, struct job *job)
{
    struct siblings *siblings = job->siblings;
    if (!is_ready(job)) {
        offers_forget(core, job);
    } else if (siblings->lot) {
        siblings->lot->is_doubted = true;
        mark_stale(core, siblings->lot);
    } else if (!siblings->unoffered_link.data) {
        siblings->unoffered_link.data = job;
        g_queue_push_tail_link(&core->fed->unoffered, &siblings->unoffered_link);
    }
}

void offers_note_change(struct core *core, struct job *job)
{
    if (!job->siblings)
        return;
    note_change(core, job);
    if (job->array && job->array->throttle)
        for (const GSList *link = lots_of_array(core, job->array->id); link; link = link->next)
            mark_stale(core, link->data);
}

void offers_keep_apart(struct core *core)
{
    if (core->fed->keeps_apart)
        return;
    core->fed->keeps_apart = true;
    EACH_VALUE (const struct lot, lot, core->fed->lots_by_number) {
        g_autoptr(GPtrArray) jobs = lot_jobs(lot);
        EACH_ITEM (struct job, job, jobs) {
            offers_forget(core, job);
            note_change(core, job);
        }
    }
}

static struct peer_cluster **last_taker(const struct core *core, const struct lot *lot)
{
    return &core->fed->last_takers[lot->hash % G_N_ELEMENTS(core->fed->last_takers)];
}

static void note_taker(struct core *core, struct lot *lot, struct peer_cluster *peer)
{
    lot->misses = 0;
    *last_taker(core, lot) = peer;
    g_queue_unlink(&core->fed->likeliest, &peer->likeliest_link);
    g_queue_push_head_link(&core->fed->likeliest, &peer->likeliest_link);
}

static void note_miss(struct core *core, struct sent_offer *sent_offer)
{
    struct peer_cluster *peer = sent_offer->peer;
    mark_stale(core, sent_offer->lot);
    if (!sent_offer_is_awaited(sent_offer))
        return;
    sent_offer_stop_awaiting(core, sent_offer);
    sent_offer->lot->misses++;
    if (*last_taker(core, sent_offer->lot) == peer)
        *last_taker(core, sent_offer->lot) = NULL;
    g_queue_unlink(&core->fed->likeliest, &peer->likeliest_link);
    g_queue_push_tail_link(&core->fed->likeliest, &peer->likeliest_link);
}

/* A refusal stands until the next thorough repeat, but not for jobs that came well after it. */
static bool deserves_a_seat(const struct sent_offer *sent_offer)
{
    return !sent_offer->seat.queue || (window_is_refused(&sent_offer->peer->window, &sent_offer->seat) &&
                                       sent_offer->lot->joined_at >= sent_offer->refused_at + FED_REPEAT_SECONDS);
}

/* Whether the peer now owes an answer. One that already waits for room is left to do so. */
static bool ask(struct core *core, struct lot *lot, struct peer_cluster *peer)
{
    struct sent_offer *sent_offer = sent_offer_find(lot, peer);
    if (!peer->reachable || (!sent_offer && !siblings_permit(core, lot_first(lot), peer)))
        return false;
    if (!sent_offer)
        sent_offer = sent_offer_new(lot, peer);
    if (deserves_a_seat(sent_offer))
        window_enter(&peer->window, &sent_offer->seat);
    if (!sent_offer_is_out(sent_offer) || (sent_offer->count && !sent_offer_is_awaited(sent_offer)))
        return false;
    if (!sent_offer_is_awaited(sent_offer))
        sent_offer_await(core, sent_offer);
    uint32_t available = lot_available(lot);
    if (sent_offer->count < available)
        sent_offer_send(core, sent_offer, available);
    return true;
}

static void ask_some(struct core *core, struct lot *lot)
{
    unsigned wanted = 1 + WIDENING * lot->misses;
    struct peer_cluster *first = *last_taker(core, lot);
    if (first)
        wanted -= ask(core, lot, first);
    for (const GList *link = core->fed->likeliest.head; link && wanted; link = link->next)
        if (link->data != first)
            wanted -= ask(core, lot, link->data);
}

static void send_again(struct core *core, struct sent_offer *sent_offer)
{
    sent_offer_send(core, sent_offer, MIN(sent_offer->count, lot_available(sent_offer->lot)));
}

static void update_lot(struct core *core, struct lot *lot)
{
    const struct job *first = lot_first(lot);
    for (size_t i = 0; i < lot->sent_offers->len; i++) {
        struct sent_offer *sent_offer = lot->sent_offers->pdata[i];
        if (sent_offer && (!first || (lot->is_doubted && !siblings_permit(core, first, sent_offer->peer))))
            sent_offer_withdraw(core, sent_offer);
        else if (lot->is_misnamed && sent_offer_is_out(sent_offer))
            send_again(core, sent_offer);
    }
    lot->is_doubted = lot->is_misnamed = false;
    if (!first)
        lot_free(core, lot);
    else if (lot_available(lot))
        ask_some(core, lot);
}

/* Only a job that cannot run here takes its reason from other clusters. */
static void reconsider_reason(struct core *core, struct job *job)
{
    if (!job->queued)
        job_reconsider(core, job);
}

static void join(struct core *core, struct job *job)
{
    lot_join(core, job);
    mark_stale(core, job->siblings->lot);
    if (job->siblings->lot->was_refused)
        reconsider_reason(core, job);
}

int64_t offers_next_wake(const struct core *core)
{
    const struct sent_offer *sent_offer = g_queue_peek_head(&core->fed->awaited);
    return sent_offer ? sent_offer->awaited_until_ms : INT64_MAX;
}

void offers_update(struct core *core)
{
    struct fed *fed = core->fed;
    while (offers_next_wake(core) <= core->now_ms)
        note_miss(core, g_queue_peek_head(&fed->awaited));
    for (GList *link; (link = g_queue_pop_head_link(&fed->unoffered));)
        join(core, g_steal_pointer(&link->data));
    for (GList *link; (link = g_queue_pop_head_link(&fed->stale_lots));)
        update_lot(core, g_steal_pointer(&link->data));
    EACH_VALUE (struct peer_cluster, peer, fed->peers) {
        for (const GList *link = peer->window.offered.head; link && peer->offers_due; link = link->next)
            send_again(core, link->data);
        peer->offers_due = false;
        for (struct sent_offer *sent_offer;
             peer->reachable && (sent_offer = (struct sent_offer *)window_admit(&peer->window));)
            sent_offer_send(core, sent_offer, lot_available(sent_offer->lot));
    }
}

void offers_repeat(struct core *core)
{
    EACH_VALUE (struct peer_cluster, peer, core->fed->peers)
        peer->offers_due |= peer->due;
}

void offers_free(struct core *core)
{
    for (GList *link; (link = g_queue_pop_head_link(&core->fed->stale_lots));) {
        struct lot *lot = link->data;
        for (size_t i = 0; i < lot->sent_offers->len; i++)
            if (lot->sent_offers->pdata[i])
                sent_offer_free(core, lot->sent_offers->pdata[i]);
        lot_free(core, lot);
    }
}

/* Takes the reason, which is NULL if the peer can run such jobs after all. */
static void set_refusal(struct core *core, struct sent_offer *sent_offer, char *reason)
{
    bool is_news = !sent_offer->refusal != !reason;
    g_free(sent_offer->refusal);
    sent_offer->refusal = reason;
    sent_offer->lot->was_refused |= is_news;
    const struct job *first = lot_first(sent_offer->lot);
    if (!is_news || !first || first->queued || g_strcmp0(first->reason, siblings_obstacle(core, first)) == 0)
        return;
    g_autoptr(GPtrArray) jobs = lot_jobs(sent_offer->lot);
    EACH_ITEM (struct job, job, jobs)
        reconsider_reason(core, job);
}

static void set_count(struct core *core, struct sent_offer *sent_offer, uint32_t count)
{
    sent_offer->count = count;
    if (count == 0)
        sent_offer_stop_awaiting(core, sent_offer);
    else if (sent_offer_is_awaited(sent_offer))
        sent_offer_await(core, sent_offer);
    mark_stale(core, sent_offer->lot);
}

/* A claim that comes twice, or out of order, is denied: the job that it would get may be one that its sender has
 * already run under that token. */
struct job *offer_take_claim(struct core *core, struct peer_cluster *peer, const Claim *claim)
{
    bool is_fresh = claim->token > peer->last_token;
    peer->last_token = MAX(peer->last_token, claim->token);
    struct lot *lot = lot_find(core, claim->lot);
    struct sent_offer *sent_offer = sent_offer_find(lot, peer);
    /* A stale claim gets no new offer before the next repeat, or a peer whose tokens had gone back would claim for
     * ever. */
    if (!sent_offer || !is_fresh)
        return NULL;
    set_refusal(core, sent_offer, NULL);
    bool granted = lot_available(lot) && siblings_permit(core, lot_first(lot), peer);
    set_count(core, sent_offer, granted && sent_offer->count ? sent_offer->count - 1 : 0);
    if (!granted)
        return NULL;
    note_taker(core, lot, peer);
    return lot_first(lot);
}

static struct sent_offer *find_sent_offer(struct core *core, const char *sender, uint64_t lot)
{
    return sent_offer_find(lot_find(core, lot), fed_peer(core, sender));
}

void offer_take_waiting(struct core *core, const char *sender, uint64_t lot)
{
    struct sent_offer *sent_offer = find_sent_offer(core, sender, lot);
    if (sent_offer && sent_offer_is_out(sent_offer)) {
        set_refusal(core, sent_offer, NULL);
        note_miss(core, sent_offer);
    }
}

void offer_take_lapse(struct core *core, const char *sender, uint64_t lot)
{
    struct sent_offer *sent_offer = find_sent_offer(core, sender, lot);
    if (sent_offer)
        set_count(core, sent_offer, 0);
}

void offer_take_refusal(struct core *core, const char *sender, const Refusal *refusal)
{
    struct sent_offer *sent_offer = find_sent_offer(core, sender, refusal->lot);
    if (!sent_offer)
        return;
    sent_offer->refused_at = core->now;
    sent_offer->count = 0;
    window_refuse(&sent_offer->peer->window, &sent_offer->seat);
    note_miss(core, sent_offer);
    set_refusal(core, sent_offer, g_strdup_printf("%.*s", MAX_REFUSAL_BYTES, refusal->reason));
}
