#include "cluster/fed/bid.h"

#include "cluster/budget/budget.h"
#include "cluster/fed/members.h"
#include "cluster/job/admit.h"
#include "cluster/job/review.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/node/holding.h"
#include "cluster/policy/policy.h"
#include "common/base/limits.h"
#include "common/job/travel.h"

enum {
    RESERVATION_SECONDS = 5,
    OFFER_SECONDS = 5 * FED_REPEAT_SECONDS,
};

static struct job *find_offer(const struct core *core, const char *origin, uint32_t id)
{
    struct job *offer = g_hash_table_lookup(core->fed->offers, GUINT_TO_POINTER(id));
    return offer && offer->guest->origin == origin ? offer : NULL;
}

/* Priority is for this cluster's own operators to give. */
static JobSpec *localise(const struct request *request, ProtobufCBinaryData packed, bool from_this_site)
{
    JobSpec *spec = pb_unpack(request->pool, &job_spec__descriptor, packed, NULL);
    if (spec && !from_this_site) {
        travel_spec(spec);
        spec->has_priority = spec->has_site_factor = false;
        spec->nice = MAX(spec->nice, 0);
    }
    return spec;
}

static bool admit(struct core *core, const struct request *request, const Offer *offer, struct job *job, GError **err)
{
    bool from_this_site = g_strcmp0(request->from.site, core->conf->site_name) == 0;
    for (size_t i = 0; i < job->component_count; i++) {
        const JobSpec *spec = localise(request, offer->specs[i], from_this_site);
        if (!spec || !members_check_welcome(core, spec, err) ||
            !(job->components[i].spec = admit_spec(core, request->caller, request->caller->user, spec, err)))
            return false;
        job->components[i].id = offer->id + i;
    }
    return admit_job(core, job, 1, err);
}

static struct job *add_offer(struct core *core, const struct request *request, const Offer *offer, GError **err)
{
    const char *origin = request->from.cluster;
    if (members_origin(core, offer->id) != origin || offer->n_specs < 1 || offer->n_specs > MAX_JOB_COMPONENTS)
        return NULL;
    struct job *job = job_new_for(request->caller, offer->n_specs, MIN(offer->submit_time, core->now));
    job->status.eligible_time = MIN(offer->eligible_time, core->now);
    if (!admit(core, request, offer, job, err)) {
        job_free(core, job);
        return NULL;
    }
    job->guest = g_new(struct guest, 1);
    *job->guest = (struct guest){GUEST_OFFER, origin, .offer_id = offer->id, .revision = offer->revision};
    g_hash_table_insert(core->fed->offers, GUINT_TO_POINTER(offer->id), job);
    jobs_add_unlisted(core, job);
    return job;
}

static void take_offer(struct core *core, const struct request *request, const Offer *offer)
{
    const char *origin = request->from.cluster;
    struct job *job = find_offer(core, origin, offer->id);
    if (job && job->guest->revision > offer->revision)
        return;
    if (job && (job->guest->revision < offer->revision || !members_check_welcome(core, job_spec(job), NULL)))
        jobs_remove(core, g_steal_pointer(&job));
    g_autoptr(GError) err = NULL;
    if (!job && !(job = add_offer(core, request, offer, &err))) {
        OfferRef refusal = {PROTOBUF_C_MESSAGE_INIT(&offer_ref__descriptor), offer->id, offer->revision};
        refusal.refusal = err ? err->message : "the offer is malformed";
        FED_POST(core, origin, refusals, &refusal);
        return;
    }
    /* While a run that was given up is still ending here, a grant could only be handed back. */
    const struct job *earlier = jobs_find(core, offer->id);
    uint32_t count =
        earlier && !job_is_finished(earlier) ? 0 : offer->count - MIN(offer->count, job->guest->claims_out);
    bool changed = !job->reason || (count > 0) != (job->guest->count > 0);
    job->guest->since = core->now;
    job->guest->count = count;
    if (changed)
        job_reconsider(core, job);
}

bool bid_handle_offers(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Offers *offers = request->body;
    for (size_t i = 0; i < offers->n_offers; i++)
        take_offer(core, request, offers->offers[i]);
    return true;
}

void bid_take_withdrawal(struct core *core, const char *sender, uint32_t id)
{
    struct job *offer = find_offer(core, sender, id);
    if (offer)
        jobs_remove(core, offer);
}

const char *bid_obstacle(struct core *core, const struct job *offer)
{
    if (!fed_peer(core, offer->guest->origin)->reachable)
        return "OriginUnreachable";
    if (!members_check_welcome(core, job_spec(offer), NULL))
        return "ClusterDraining";
    return offer->guest->count ? NULL : "AwaitingOrigin";
}

struct job *bid_reserve(struct core *core, struct job *offer)
{
    struct job *job = job_new(offer->component_count);
    job->status = offer->status;
    job->priority = offer->priority;
    for (size_t i = 0; i < job->component_count; i++)
        job->components[i] = (struct component){offer->components[i].id, spec_share(offer->components[i].spec)};
    struct guest *offered = offer->guest;
    job->guest = g_new(struct guest, 1);
    *job->guest = (struct guest){GUEST_RESERVATION, offered->origin,   core->now,
                                 offered->offer_id, offered->revision, .token = fed_stamp(core)};
    g_hash_table_insert(core->fed->claims, &job->guest->token, job);
    offered->claims_out++;
    if (--offered->count == 0)
        job_reconsider(core, offer);
    return job;
}

void bid_claim(struct core *core, struct job *reservation)
{
    const struct guest *guest = reservation->guest;
    policy_track(core, reservation);
    OfferRef offer = {PROTOBUF_C_MESSAGE_INIT(&offer_ref__descriptor), guest->offer_id, guest->revision};
    Claim claim = {PROTOBUF_C_MESSAGE_INIT(&claim__descriptor), guest->token, &offer};
    FED_POST(core, guest->origin, claims, &claim);
}

struct job *bid_conclude(struct core *core, const struct job *reservation)
{
    const struct guest *guest = reservation->guest;
    struct job *offer = find_offer(core, guest->origin, guest->offer_id);
    if (!offer || offer->status.serial != reservation->status.serial)
        return NULL;
    offer->guest->claims_out--;
    return offer;
}

/* The offer makes no more claims until the origin repeats it. */
void bid_release(struct core *core, struct job *reservation)
{
    struct job *offer = bid_conclude(core, reservation);
    if (offer) {
        offer->guest->count = 0;
        job_reconsider(core, offer);
    }
    holding_release(core, reservation);
    budget_release(core, reservation);
    policy_forget(core, reservation);
    job_free(core, reservation);
}

void bid_take_denial(struct core *core, const char *sender, const Claim *claim)
{
    struct job *job = g_hash_table_lookup(core->fed->claims, &claim->token);
    if (job && job_is_reservation(job) && job->guest->origin == sender)
        bid_release(core, job);
}

static void release_claimed_before(struct core *core, int64_t time)
{
    g_autoptr(GPtrArray) expired = g_ptr_array_new();
    EACH_VALUE (struct job, job, core->fed->claims)
        if (job_is_reservation(job) && job->guest->since < time)
            g_ptr_array_add(expired, job);
    EACH_ITEM (struct job, job, expired)
        bid_release(core, job);
}

void bids_release_all(struct core *core)
{
    release_claimed_before(core, INT64_MAX);
}

/* While an origin is out of reach its offers stay, to say why they wait. */
void bids_expire(struct core *core)
{
    release_claimed_before(core, core->now - RESERVATION_SECONDS);
    g_autoptr(GPtrArray) expired = g_ptr_array_new();
    EACH_VALUE (struct job, offer, core->fed->offers) {
        if (!fed_peer(core, offer->guest->origin)->reachable && members_find(core, offer->guest->origin))
            offer->guest->since = core->now;
        else if (offer->guest->since + OFFER_SECONDS < core->now)
            g_ptr_array_add(expired, offer);
    }
    EACH_ITEM (struct job, offer, expired)
        jobs_remove(core, offer);
}
