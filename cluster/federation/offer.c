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
    struct lot *lot = job->roam->lot;
    if (g_steal_pointer(&job->roam->unoffered_link.data))
        g_queue_unlink(&core->fed->unoffered, &job->roam->unoffered_link);
    if (!lot)
        return;
    lot->is_misnamed |= lot_first(lot) == job && !job_is_active(job) && !job_claim(job);
    lot_leave(job);
    mark_stale(core, lot);
}

static void note_change(struct core *core, struct job *job)
{
    struct roam *roam = job->roam;
    if (!is_ready(job)) {
        offers_forget(core, job);
    } else if (roam->lot) {
        roam->lot->is_doubted = true;
        mark_stale(core, roam->lot);
    } else if (!roam->unoffered_link.data) {
        roam->unoffered_link.data = job;
        g_queue_push_tail_link(&core->fed->unoffered, &roam->unoffered_link);
    }
}

void offers_note_change(struct core *core, struct job *job)
{
    if (!job->roam)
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

static void note_miss(struct core *core, struct tender *tender)
{
    struct peer_cluster *peer = tender->peer;
    mark_stale(core, tender->lot);
    if (!tender_is_awaited(tender))
        return;
    tender_stop_awaiting(core, tender);
    tender->lot->misses++;
    if (*last_taker(core, tender->lot) == peer)
        *last_taker(core, tender->lot) = NULL;
    g_queue_unlink(&core->fed->likeliest, &peer->likeliest_link);
    g_queue_push_tail_link(&core->fed->likeliest, &peer->likeliest_link);
}

/* A refusal stands until the next thorough repeat, but not for jobs that came well after it. */
static bool deserves_a_seat(const struct tender *tender)
{
    return !tender->seat.queue || (window_is_refused(&tender->peer->window, &tender->seat) &&
                                   tender->lot->joined_at >= tender->refused_at + FED_REPEAT_SECONDS);
}

/* Whether the peer now owes an answer. One that already waits for room is left to do so. */
static bool ask(struct core *core, struct lot *lot, struct peer_cluster *peer)
{
    struct tender *tender = tender_find(lot, peer);
    if (!peer->reachable || (!tender && !siblings_permit(core, lot_first(lot), peer)))
        return false;
    if (!tender)
        tender = tender_new(lot, peer);
    if (deserves_a_seat(tender))
        window_enter(&peer->window, &tender->seat);
    if (!tender_is_out(tender) || (tender->count && !tender_is_awaited(tender)))
        return false;
    if (!tender_is_awaited(tender))
        tender_await(core, tender);
    uint32_t available = lot_available(lot);
    if (tender->count < available)
        tender_send(core, tender, available);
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

static void send_again(struct core *core, struct tender *tender)
{
    tender_send(core, tender, MIN(tender->count, lot_available(tender->lot)));
}

static void update_lot(struct core *core, struct lot *lot)
{
    const struct job *first = lot_first(lot);
    for (size_t i = 0; i < lot->tenders->len; i++) {
        struct tender *tender = lot->tenders->pdata[i];
        if (tender && (!first || (lot->is_doubted && !siblings_permit(core, first, tender->peer))))
            tender_withdraw(core, tender);
        else if (lot->is_misnamed && tender_is_out(tender))
            send_again(core, tender);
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
    mark_stale(core, job->roam->lot);
    if (job->roam->lot->was_refused)
        reconsider_reason(core, job);
}

int64_t offers_next_wake(const struct core *core)
{
    const struct tender *tender = g_queue_peek_head(&core->fed->awaited);
    return tender ? tender->awaited_until_ms : INT64_MAX;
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
        for (struct tender *tender; peer->reachable && (tender = (struct tender *)window_admit(&peer->window));)
            tender_send(core, tender, lot_available(tender->lot));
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
        for (size_t i = 0; i < lot->tenders->len; i++)
            if (lot->tenders->pdata[i])
                tender_free(core, lot->tenders->pdata[i]);
        lot_free(core, lot);
    }
}

/* Takes the reason, which is NULL if the peer can run such jobs after all. */
static void set_refusal(struct core *core, struct tender *tender, char *reason)
{
    bool is_news = !tender->refusal != !reason;
    g_free(tender->refusal);
    tender->refusal = reason;
    tender->lot->was_refused |= is_news;
    const struct job *first = lot_first(tender->lot);
    if (!is_news || !first || first->queued || g_strcmp0(first->reason, roam_obstacle(core, first)) == 0)
        return;
    g_autoptr(GPtrArray) jobs = lot_jobs(tender->lot);
    EACH_ITEM (struct job, job, jobs)
        reconsider_reason(core, job);
}

static void set_count(struct core *core, struct tender *tender, uint32_t count)
{
    tender->count = count;
    if (count == 0)
        tender_stop_awaiting(core, tender);
    else if (tender_is_awaited(tender))
        tender_await(core, tender);
    mark_stale(core, tender->lot);
}

/* A claim that comes twice, or out of order, is denied: the job that it would get may be one that its sender has
 * already run under that token. */
struct job *offer_take_claim(struct core *core, struct peer_cluster *peer, const Claim *claim)
{
    bool is_fresh = claim->token > peer->last_token;
    peer->last_token = MAX(peer->last_token, claim->token);
    struct lot *lot = lot_find(core, claim->lot);
    struct tender *tender = tender_find(lot, peer);
    /* A stale claim gets no new offer before the next repeat, or a peer whose tokens had gone back would claim for
     * ever. */
    if (!tender || !is_fresh)
        return NULL;
    set_refusal(core, tender, NULL);
    bool granted = lot_available(lot) && siblings_permit(core, lot_first(lot), peer);
    set_count(core, tender, granted && tender->count ? tender->count - 1 : 0);
    if (!granted)
        return NULL;
    note_taker(core, lot, peer);
    return lot_first(lot);
}

static struct tender *find_tender(struct core *core, const char *sender, uint64_t lot)
{
    return tender_find(lot_find(core, lot), fed_peer(core, sender));
}

void offer_take_waiting(struct core *core, const char *sender, uint64_t lot)
{
    struct tender *tender = find_tender(core, sender, lot);
    if (tender && tender_is_out(tender)) {
        set_refusal(core, tender, NULL);
        note_miss(core, tender);
    }
}

void offer_take_lapse(struct core *core, const char *sender, uint64_t lot)
{
    struct tender *tender = find_tender(core, sender, lot);
    if (tender)
        set_count(core, tender, 0);
}

void offer_take_refusal(struct core *core, const char *sender, const Refusal *refusal)
{
    struct tender *tender = find_tender(core, sender, refusal->lot);
    if (!tender)
        return;
    tender->refused_at = core->now;
    tender->count = 0;
    window_refuse(&tender->peer->window, &tender->seat);
    note_miss(core, tender);
    set_refusal(core, tender, g_strdup_printf("%.*s", MAX_REFUSAL_BYTES, refusal->reason));
}
