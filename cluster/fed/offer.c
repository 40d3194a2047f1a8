#include "cluster/fed/offer.h"

#include "cluster/fed/members.h"
#include "cluster/job/array.h"
#include "cluster/job/review.h"
#include "cluster/job/table.h"
#include "common/text/list.h"

#define MAX_REFUSAL_BYTES 300

/* One job's offer to one cluster. */
struct tender {
    struct seat seat; /* first, so that a seat is its tender */
    struct job *job;
    struct peer_cluster *peer;
    uint64_t revision; /* as last sent */
    uint32_t count;    /* as the peer believes it to be */
    char *refusal;     /* why, if it was refused the last time that it was offered at this revision */
};

static struct tender *find_tender(const struct job *job, const struct peer_cluster *peer)
{
    for (const GSList *link = job->roam->tenders; link; link = link->next)
        if (((struct tender *)link->data)->peer == peer)
            return link->data;
    return NULL;
}

static void drop_tender(struct tender *tender)
{
    window_leave(&tender->seat);
    tender->job->roam->tenders = g_slist_remove(tender->job->roam->tenders, tender);
    g_free(tender->refusal);
    g_free(tender);
}

void offers_forget(struct core *core, struct job *job)
{
    while (job->roam->tenders)
        drop_tender(job->roam->tenders->data);
    if (g_steal_pointer(&job->roam->unoffered_link.data))
        g_queue_unlink(&core->fed->unoffered, &job->roam->unoffered_link);
}

static bool is_ready(const struct job *job)
{
    return job_is_pending(job) && !job_claim(job) && job->status.eligible_time;
}

static void mark(struct core *core, struct job *job)
{
    struct roam *roam = job->roam;
    if (!roam || roam->unoffered_link.data || (!roam->tenders && !is_ready(job)))
        return;
    roam->unoffered_link.data = job;
    g_queue_push_tail_link(&core->fed->unoffered, &roam->unoffered_link);
}

void offers_note_change(struct core *core, struct job *job)
{
    mark(core, job);
    if (job->array && job->array->throttle && job->array->remainder)
        mark(core, job->array->remainder);
}

static bool may_run_there(const struct core *core, const struct job *job, const struct peer_cluster *peer)
{
    const Member *member = members_find(core, peer->name);
    return member && member->state == MEMBER__STATE__ACTIVE &&
           members_permitted(core, job->roam->asked[0]->message, peer->name, peer->at_this_site);
}

uint32_t offer_available(struct core *core, const struct job *job, const struct peer_cluster *peer)
{
    if (!job->roam || !is_ready(job) || !may_run_there(core, job, peer))
        return 0;
    const struct array *array = job->array;
    uint32_t room = array && array->throttle ? array->throttle - MIN(array->throttle, array->active) : UINT32_MAX;
    return MIN(job_multiplicity(job), room);
}

static void send_offer(struct core *core, struct tender *tender)
{
    arena *pool = core->batch->pool;
    const struct job *job = tender->job;
    Offer *offer = PB_NEW(pool, offer);
    offer->id = job_id(job);
    offer->revision = tender->revision = job->roam->revision;
    offer->count = tender->count = offer_available(core, job, tender->peer);
    offer->submit_time = job->status.submit_time;
    offer->eligible_time = job->status.eligible_time;
    for (size_t i = 0; i < job->component_count; i++) {
        ProtobufCBinaryData spec = pb_bytes(job->roam->asked[i]->packed);
        PB_ADD(pool, offer, specs, ((ProtobufCBinaryData){spec.len, arena_copy(pool, spec.data, spec.len)}));
    }
    fed_add_offer(core, tender->peer, job->roam->caller, offer);
}

static void withdraw(struct core *core, struct tender *tender)
{
    if (window_is_offered(&tender->peer->window, &tender->seat))
        FED_POST_NUMBER(core, tender->peer->name, withdrawals, job_id(tender->job));
    drop_tender(tender);
}

static void update_tender(struct core *core, struct job *job, struct peer_cluster *peer)
{
    struct tender *tender = find_tender(job, peer);
    uint32_t available = offer_available(core, job, peer);
    /* An array that is only throttled keeps its place, since its next task's end will free it. */
    bool keeps_place = tender && array_is_remainder(job) && is_ready(job) && may_run_there(core, job, peer);
    if (!available && !keeps_place) {
        if (tender)
            withdraw(core, tender);
        return;
    }
    if (!tender) {
        tender = g_new0(struct tender, 1);
        *tender = (struct tender){.job = job, .peer = peer};
        job->roam->tenders = g_slist_prepend(job->roam->tenders, tender);
    }
    bool revised = tender->revision != job->roam->revision;
    if (revised)
        g_clear_pointer(&tender->refusal, g_free);
    if (window_is_offered(&peer->window, &tender->seat) && (revised || available > tender->count))
        send_offer(core, tender);
    else if (!tender->seat.row || (revised && window_is_refused(&peer->window, &tender->seat)))
        window_enter(&peer->window, &tender->seat);
}

void offers_update(struct core *core)
{
    struct fed *fed = core->fed;
    for (GList *link; (link = g_queue_pop_head_link(&fed->unoffered));) {
        struct job *job = g_steal_pointer(&link->data);
        EACH_VALUE (struct peer_cluster, peer, fed->peers)
            update_tender(core, job, peer);
    }
    EACH_VALUE (struct peer_cluster, peer, fed->peers)
        for (struct seat *seat; peer->reachable && (seat = window_admit(&peer->window));)
            send_offer(core, (struct tender *)seat);
}

void offers_repeat(struct core *core)
{
    EACH_VALUE (struct peer_cluster, peer, core->fed->peers)
        for (const GList *link = peer->window.offered.head; link && peer->due; link = link->next)
            send_offer(core, link->data);
}

void offer_note_claim(struct core *core, struct job *job, const struct peer_cluster *peer, bool granted)
{
    struct tender *tender = job->roam ? find_tender(job, peer) : NULL;
    if (!tender)
        return;
    tender->count = granted && tender->count ? tender->count - 1 : 0;
    g_clear_pointer(&tender->refusal, g_free);
    mark(core, job);
}

void offer_take_refusal(struct core *core, const char *sender, const OfferRef *refusal)
{
    struct peer_cluster *peer = fed_peer(core, sender);
    struct job *job = jobs_find(core, refusal->id);
    struct tender *tender = job && job->roam ? find_tender(job, peer) : NULL;
    if (!tender || refusal->revision != job->roam->revision)
        return;
    g_free(tender->refusal);
    tender->refusal = g_strdup_printf("%.*s", MAX_REFUSAL_BYTES, refusal->refusal ? refusal->refusal : "");
    window_refuse(&peer->window, &tender->seat);
    job_reconsider(core, job);
}

const char *offer_refusal(const struct job *job, const struct peer_cluster *peer)
{
    const struct tender *tender = find_tender(job, peer);
    return tender && tender->revision == job->roam->revision ? tender->refusal : NULL;
}

static bool is_viable(const struct core *core, const struct job *job, const struct peer_cluster *peer)
{
    return may_run_there(core, job, peer) && !offer_refusal(job, peer);
}

const char *offers_prospect(struct core *core, const struct job *job)
{
    const char *reason = "NoViableCluster";
    EACH_VALUE (const struct peer_cluster, peer, core->fed->peers) {
        if (is_viable(core, job, peer) && peer->reachable)
            return "Resources";
        if (is_viable(core, job, peer))
            reason = "ClusterUnreachable";
    }
    return reason;
}

static const char *list_clusters(const struct core *core, const struct job *job, bool queued_only, arena *pool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t count;
    Member *const *members = members_all(core, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = g_intern_string(members[i]->cluster);
        const struct peer_cluster *peer = g_hash_table_lookup(core->fed->peers, name);
        const struct tender *tender = peer ? find_tender(job, peer) : NULL;
        bool listed = name == core->name ? job->roam->runs_here && members_permitted(core, job_spec(job), name, true)
                      : queued_only      ? tender && window_is_offered(&peer->window, &tender->seat)
                                         : peer && is_viable(core, job, peer);
        if (listed)
            g_ptr_array_add(names, (void *)name);
    }
    return arena_adopt(pool, list_join(names));
}

const char *offers_viable_clusters(const struct core *core, const struct job *job, arena *pool)
{
    return list_clusters(core, job, false, pool);
}

const char *offers_active_clusters(const struct core *core, const struct job *job, arena *pool)
{
    if (job_claim(job))
        return job_claim(job)->holder;
    return job_is_pending(job) ? list_clusters(core, job, true, pool) : core->name;
}
