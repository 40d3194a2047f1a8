#include "cluster/federation/received_offer.h"

#include "cluster/admit/admit.h"
#include "cluster/admit/job_submit.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "cluster/run/node_use.h"
#include "common/base/envelope.h"
#include "common/base/limits.h"
#include "common/job/traits.h"
#include "common/job/travel.h"

enum {
    CLAIM_SECONDS = 5,
    SLOW_LINK_SECONDS = 600, /* how long one is remembered */
    OFFER_SECONDS = 5 * FED_REPEAT_SECONDS,
};

static struct job *find_offer(struct core *core, const char *origin, uint64_t lot)
{
    return g_hash_table_lookup(fed_peer(core, origin)->received_offers, &lot);
}

struct job *received_offer_find(const struct core *core, uint32_t id)
{
    const char *name = members_origin(core, id);
    const struct peer_cluster *origin = name ? g_hash_table_lookup(core->fed->peers, name) : NULL;
    if (origin)
        EACH_VALUE (struct job, offer, origin->received_offers)
            if (job_id(offer) == id)
                return offer;
    return NULL;
}

/* A job on offer is not held, however it was submitted. And priority is for this site's own operators to give. */
static JobSpec *localise(const struct core *core, const struct request *request, ProtobufCBinaryData packed,
                         GError **err)
{
    JobSpec *spec = pb_unpack(request->pool, &job_spec__descriptor, packed, err);
    if (!spec)
        return NULL;
    spec->has_hold = spec->hold = false;
    spec->has_priority = spec->priority != 0;
    if (g_strcmp0(request->from.site, core->conf->site_name) != 0) {
        travel_spec(spec);
        spec_clear_fields(spec, SPEC_SITE_GRANT);
        spec->nice = MAX(spec->nice, 0);
    }
    return spec;
}

/* Makes the job stand for the one that the offer describes. */
static bool admit(struct core *core, struct request *request, const Offer *offer, struct job *job, GError **err)
{
    job->status.submit_time = MIN(offer->submit_time, core->now);
    job->status.eligible_time = MIN(offer->eligible_time, core->now);
    job->demotions = 0;
    for (size_t i = 0; i < job->component_count; i++) {
        const JobSpec *asked = localise(core, request, offer->specs[i], err);
        asked = asked ? job_submit_apply(core, request, offer->id + i, asked, err) : NULL;
        struct spec *spec =
            asked && members_check_accepts(core, asked, err) ? admit_spec(core, request->caller, asked, err) : NULL;
        if (!spec)
            return false;
        spec_release(core, job->components[i].spec);
        job->components[i].spec = spec;
        job->components[i].id = offer->id + i;
    }
    return admit_job(core, job, 1, err);
}

static struct job *add_offer(struct core *core, struct request *request, const Offer *offer, GError **err)
{
    const char *origin = request->from.cluster;
    struct job *job = job_new_for(core, request->caller, offer->n_specs);
    if (!admit(core, request, offer, job, err)) {
        job_free(core, job);
        return NULL;
    }
    job->guest = g_new(struct guest, 1);
    *job->guest = (struct guest){GUEST_OFFER, origin, .lot = offer->lot, .placed_at = core->now};
    g_hash_table_insert(fed_peer(core, origin)->received_offers, &job->guest->lot, job);
    jobs_add_unlisted(core, job);
    return job;
}

/* The place in the queue is good only for jobs that were ready when it was taken. Otherwise a lot that never ran out
 * would stay ahead of every later job here. */
static bool keeps_place(const struct job *job, const struct request *request, const Offer *offer)
{
    return offer->eligible_time <= job->guest->placed_at && offer->n_specs == job->component_count &&
           job->status.uid == request->caller->uid && g_str_equal(job->status.user, caller_person(request->caller));
}

static bool stands_for(const struct job *job, const Offer *offer)
{
    return job && job_id(job) == offer->id && job->guest->revision == offer->revision;
}

/* The job that is to queue for the offer, given the one that has so far, if any. NULL if it is refused. */
static struct job *renew_offer(struct core *core, struct request *request, const Offer *offer, struct job *job,
                               GError **err)
{
    if (stands_for(job, offer) && members_check_accepts(core, job_spec(job), NULL))
        return job;
    if (job && keeps_place(job, request, offer)) {
        job_unlink(core, job);
        if (admit(core, request, offer, job, err))
            return job;
        jobs_remove(core, job);
        return NULL;
    }
    if (job)
        jobs_remove(core, job);
    return add_offer(core, request, offer, err);
}

static void refuse(struct core *core, const char *origin, const Offer *offer, const GError *err)
{
    Refusal refusal = {PROTOBUF_C_MESSAGE_INIT(&refusal__descriptor), offer->lot};
    refusal.reason = err ? err->message : "the offer is malformed";
    FED_POST(core, origin, refusals, &refusal);
}

static void owe_answer(struct core *core, struct job *offer)
{
    GList *link = &offer->guest->unreported_link;
    if (link->data)
        return;
    link->data = offer;
    g_queue_push_tail_link(&core->fed->unanswered, link);
}

/* Each offer is judged alone, so that one which a later release has added to keeps no other out. A job whose grant was
 * not understood would only be claimed and handed back again. */
static bool understands(struct core *core, const struct request *request, const Offer *offer, GError **err)
{
    const char *unknown = g_hash_table_lookup(core->fed->unknown_grants, GUINT_TO_POINTER(offer->id));
    Offers alone = *(const Offers *)request->body;
    alone.n_offers = 1;
    alone.offers = (Offer **)&offer;
    if (unknown ? error_set(err, ERR__INCOMPATIBLE, "%s", unknown) : pb_check_known(&alone, err))
        return true;
    received_offer_take_withdrawal(core, request->from.cluster, offer->lot);
    return false;
}

static void take_offer(struct core *core, struct request *request, const Offer *offer)
{
    const char *origin = request->from.cluster;
    struct job *job = find_offer(core, origin, offer->lot);
    uint32_t claims_out = job ? job->guest->claims_out : 0;
    bool is_sound =
        members_origin(core, offer->id) == origin && offer->n_specs >= 1 && offer->n_specs <= MAX_JOB_COMPONENTS;
    g_autoptr(GError) err = NULL;
    if (!is_sound || !understands(core, request, offer, &err) ||
        !identity_check_submitter(core, request->caller, &err) ||
        !(job = renew_offer(core, request, offer, job, &err))) {
        envelope_name_sender(request->envelope, &err);
        refuse(core, origin, offer, err);
        return;
    }
    /* While a run that was given up is still ending here, a grant could only be handed back. */
    const struct job *earlier = jobs_find(core, offer->id);
    bool is_barred = earlier && !job_is_finished(earlier);
    struct guest *guest = job->guest;
    guest->since = core->now;
    guest->revision = offer->revision;
    guest->claims_out = claims_out;
    guest->count = is_barred ? 0 : offer->count - MIN(offer->count, claims_out);
    if (!job->queued || !guest->count)
        job_reconsider(core, job);
    if (offer->pressing && is_barred)
        FED_POST_NUMBER(core, origin, waiting, offer->lot);
    else if (offer->pressing)
        owe_answer(core, job);
}

static void add_cases(struct core *core, struct request *request, const Offer *offer, JobSubmitQuestion *question)
{
    for (size_t i = 0; i < MIN(offer->n_specs, MAX_JOB_COMPONENTS); i++) {
        const JobSpec *asked = localise(core, request, offer->specs[i], NULL);
        if (!asked)
            continue;
        JobSubmitCase *job_case = job_submit_add_case(core, request, question, offer->id + i, asked);
        job_case->has_component = offer->n_specs > 1;
        job_case->component = i;
        PB_SET(job_case, is_offer, true);
        PB_SET(job_case, is_batch, offer->is_batch);
    }
}

bool handle_offers(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Offers *offers = request->body;
    JobSubmitQuestion *question = job_submit_begin(core, request);
    for (size_t i = 0; question && i < offers->n_offers; i++)
        if (!stands_for(find_offer(core, request->from.cluster, offers->offers[i]->lot), offers->offers[i]))
            add_cases(core, request, offers->offers[i], question);
    if (job_submit_ask(core, request, question))
        return true;
    for (size_t i = 0; i < offers->n_offers; i++)
        take_offer(core, request, offers->offers[i]);
    return true;
}

void received_offers_answer(struct core *core)
{
    for (GList *link; (link = g_queue_pop_head_link(&core->fed->unanswered));) {
        const struct job *offer = g_steal_pointer(&link->data);
        if (offer->guest->count)
            FED_POST_NUMBER(core, offer->guest->origin, waiting, offer->guest->lot);
    }
}

void received_offer_take_withdrawal(struct core *core, const char *sender, uint64_t lot)
{
    struct job *offer = find_offer(core, sender, lot);
    if (offer)
        jobs_remove(core, offer);
}

/* The offer was admitted as one job, and is counted as one; each claim that it makes is another. */
static bool is_past_submit_limit(struct core *core, const struct job *offer)
{
    return !policy_would_admit_again(core, offer);
}

const char *received_offer_obstacle(struct core *core, const struct job *offer)
{
    if (!fed_peer(core, offer->guest->origin)->reachable)
        return "OriginUnreachable";
    if (!members_check_accepts(core, job_spec(offer), NULL))
        return "ClusterDraining";
    if (!offer->guest->count)
        return "AwaitingOrigin";
    return is_past_submit_limit(core, offer) ? "SubmitLimit" : NULL;
}

struct job *claimant_new(struct core *core, struct job *offer)
{
    struct job *job = job_new(offer->component_count);
    job->status = offer->status;
    job->owner = offer->owner;
    job->priority = offer->priority;
    for (size_t i = 0; i < job->component_count; i++)
        job->components[i] = (struct component){offer->components[i].id, .spec = spec_share(offer->components[i].spec)};
    struct guest *offered = offer->guest;
    job->guest = g_new(struct guest, 1);
    *job->guest = (struct guest){GUEST_CLAIMANT, offered->origin, core->now, offered->lot, .token = fed_stamp(core)};
    g_hash_table_insert(core->fed->claims, &job->guest->token, job);
    offered->claims_out++;
    if (--offered->count == 0)
        job_reconsider(core, offer);
    return job;
}

void claimant_claim(struct core *core, struct job *claimant)
{
    const struct guest *guest = claimant->guest;
    policy_track(core, claimant);
    Claim claim = {PROTOBUF_C_MESSAGE_INIT(&claim__descriptor), guest->token, guest->lot};
    FED_POST(core, guest->origin, claims, &claim);
    struct job *offer = find_offer(core, guest->origin, guest->lot);
    if (offer->guest->count && is_past_submit_limit(core, offer))
        job_reconsider(core, offer);
}

struct job *claimant_conclude(struct core *core, const struct job *claimant)
{
    struct job *offer = find_offer(core, claimant->guest->origin, claimant->guest->lot);
    if (offer && offer->guest->claims_out)
        offer->guest->claims_out--;
    return offer;
}

/* The offer makes no more claims until the origin repeats it. */
static void release(struct core *core, struct job *claimant)
{
    struct job *offer = claimant_conclude(core, claimant);
    if (offer) {
        offer->guest->count = 0;
        job_reconsider(core, offer);
    }
    node_use_release(core, claimant);
    allocation_release(core, claimant);
    policy_forget(core, claimant);
    job_free(core, claimant);
}

void claimant_lapse(struct core *core, struct job *claimant)
{
    FED_POST_NUMBER(core, claimant->guest->origin, lapses, claimant->guest->lot);
    release(core, claimant);
}

void claimant_take_denial(struct core *core, const char *sender, const Claim *claim)
{
    struct job *job = g_hash_table_lookup(core->fed->claims, &claim->token);
    if (job && job_is_claimant(job) && job->guest->origin == sender)
        release(core, job);
}

void claimant_note_grant(struct core *core, const struct request *request, const struct job *claimant)
{
    bool is_late = !claimant || claimant->guest->since + CLAIM_SECONDS < core->now;
    if (is_late && ((const Grant *)request->body)->payload.len >= LARGE_MESSAGE_BYTES)
        fed_peer(core, request->from.cluster)->slow_until = core->now + SLOW_LINK_SECONDS;
}

static bool has_waited_out(struct core *core, const struct guest *claim)
{
    bool is_slow = core->now < fed_peer(core, claim->origin)->slow_until;
    return claim->since + (is_slow ? MAX_LINK_DELAY_SECONDS : CLAIM_SECONDS) < core->now;
}

static void release_claimants(struct core *core, bool all)
{
    g_autoptr(GPtrArray) expired = g_ptr_array_new();
    EACH_VALUE (struct job, job, core->fed->claims)
        if (job_is_claimant(job) && (all || has_waited_out(core, job->guest)))
            g_ptr_array_add(expired, job);
    EACH_ITEM (struct job, job, expired)
        claimant_lapse(core, job);
}

void claimants_release_all(struct core *core)
{
    release_claimants(core, true);
}

void received_offers_check_guests(struct core *core)
{
    g_autoptr(GPtrArray) refused = g_ptr_array_new();
    EACH_VALUE (const struct peer_cluster, origin, core->fed->peers)
        EACH_VALUE (struct job, offer, origin->received_offers)
            if (!policy_check_guest(core, offer->owner, job_login(offer), NULL))
                g_ptr_array_add(refused, offer);
    EACH_ITEM (struct job, offer, refused)
        jobs_remove(core, offer);
}

/* While an origin is out of reach its offers stay, to say why they wait. Its lots do not outlive a restart. */
void received_offers_expire_from(struct core *core, const struct peer_cluster *origin)
{
    bool is_cut_off = !origin->reachable && members_find(core, origin->name);
    g_autoptr(GPtrArray) expired = g_ptr_array_new();
    EACH_VALUE (struct job, offer, origin->received_offers) {
        if (is_cut_off)
            offer->guest->since = core->now;
        else if (offer->guest->since + OFFER_SECONDS < core->now || fed_stamp_epoch(offer->guest->lot) < origin->epoch)
            g_ptr_array_add(expired, offer);
    }
    EACH_ITEM (struct job, offer, expired)
        jobs_remove(core, offer);
}

void received_offers_expire(struct core *core)
{
    release_claimants(core, false);
    EACH_VALUE (const struct peer_cluster, origin, core->fed->peers)
        received_offers_expire_from(core, origin);
}
