/* Hands what other controllers say to the code that it concerns, and repeats what they may have missed. */

#include "cluster/base/part.h"
#include "cluster/beacon/backup.h"
#include "cluster/beacon/beacon.h"
#include "cluster/depend/singleton.h"
#include "cluster/depend/watch.h"
#include "cluster/federation/grant.h"
#include "cluster/federation/guest.h"
#include "cluster/federation/offer.h"
#include "cluster/federation/received_offer.h"
#include "cluster/job/lifecycle.h"
#include "cluster/policy/audit.h"
#include "cluster/policy/members.h"
#include "common/base/envelope.h"
#include "common/conf/conf.h"

enum {
    SILENT_SECONDS = 10,
    THOROUGH_SECONDS = 30,
};

static bool understands(struct core *core, const struct request *request, const void *part)
{
    g_autoptr(GError) err = NULL;
    if (pb_check_known(part, &err))
        return true;
    envelope_name_sender(request->envelope, &err);
    g_ptr_array_add(core->batch->notes, arena_printf(core->batch->pool, "refused part of a message from cluster %s: %s",
                                                     request->from.cluster, err->message));
    return false;
}

/* Reports and outcomes only state what has happened, so they may say more than this release knows. A new kind of item
 * is only logged. */
static void drop_unknown_news(struct core *core, const struct request *request)
{
    const Post *post = request->body;
    for (size_t i = 0; i < post->n_reports; i++)
        pb_drop_unknown(post->reports[i]);
    for (size_t i = 0; i < post->n_outcomes; i++)
        pb_drop_unknown(post->outcomes[i]);
    understands(core, request, &(Post){post->base});
}

/* Each item stands alone, and is sent again until it is answered. So one that is not understood is left, and holds up
 * no other. */
#define EACH_OF(post, field, take) \
    for (size_t i = 0; i < (post)->n_##field; i++) \
        if (understands(core, request, (post)->field[i])) \
    take(core, sender, (post)->field[i])
#define EACH_NUMBER_OF(post, field, take) \
    for (size_t i = 0; i < (post)->n_##field; i++) \
    take(core, sender, (post)->field[i])

static bool peers_handle_post(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Post *post = request->body;
    const char *sender = request->from.cluster;
    if (members_is_parted(core, sender))
        return true;
    drop_unknown_news(core, request);

    EACH_OF(post, watches, watch_take_question);
    EACH_OF(post, outcomes, watch_take_outcome);
    EACH_OF(post, turns_asked, singleton_take_question);
    EACH_NUMBER_OF(post, turns_given, singleton_take_answer);

    EACH_OF(post, refusals, offer_take_refusal);
    EACH_OF(post, reports, grant_take_report);
    EACH_NUMBER_OF(post, lapses, offer_take_lapse);
    EACH_OF(post, claims, grant_take_claim);
    EACH_NUMBER_OF(post, waiting, offer_take_waiting);

    EACH_NUMBER_OF(post, withdrawals, received_offer_take_withdrawal);
    EACH_OF(post, denials, claimant_take_denial);
    EACH_OF(post, receipts, guest_take_receipt);
    EACH_OF(post, recalls, guest_take_recall);
    return true;
}

/* To one peer, or with NULL to all that can be reached. A thorough repeat also makes refused offers again, and reports
 * every running job. */
static void repeat(struct core *core, const struct peer_cluster *only, bool thorough)
{
    EACH_VALUE (struct peer_cluster, peer, core->fed->peers) {
        peer->due = peer->reachable && (!only || peer == only);
        if (peer->due && thorough)
            window_retry_refused(&peer->window);
    }
    watches_repeat(core);
    singletons_repeat(core);
    offers_repeat(core);
    grants_repeat(core);
    guests_repeat(core, thorough);
}

/* A peer that has restarted has forgotten what it was asked, and one that was cut off has missed things. */
static bool peers_handle_beacon(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const ClusterBeacon *beacon = request->body;
    if (request->from.cluster == core->name) {
        backup_hear_beacon(core, beacon);
        return true;
    }
    struct peer_cluster *peer = fed_peer(core, request->from.cluster);
    if (beacon->epoch < peer->epoch && peer->reachable)
        return true;
    bool was_reachable = peer->reachable, restarted = beacon->epoch != peer->epoch;
    if (beacon->epoch < peer->epoch)
        peer->last_token = 0;
    peer->epoch = beacon->epoch;
    peer->heard_at = core->now;
    peer->reachable = !beacon->leaving;
    peer->at_this_site = g_strcmp0(request->from.site, core->conf->site_name) == 0;
    if (beacon->runs_job_submit)
        offers_keep_apart(core);
    if (peer->reachable != was_reachable)
        jobs_reconsider(core);
    if (peer->reachable && (restarted || !was_reachable)) {
        beacon_send_to(core, fed_address(peer->name));
        received_offers_expire_from(core, peer);
        repeat(core, peer, true);
    }
    return true;
}

static void peers_tick(struct core *core)
{
    bool any_fell_silent = false;
    EACH_VALUE (struct peer_cluster, peer, core->fed->peers) {
        if (peer->reachable && peer->heard_at + SILENT_SECONDS < core->now) {
            peer->reachable = false;
            any_fell_silent = true;
        }
    }
    if (any_fell_silent)
        jobs_reconsider(core);
    received_offers_expire(core);
    struct fed *fed = core->fed;
    if (core->now < fed->next_repeat)
        return;
    bool thorough = core->now >= fed->next_thorough_repeat;
    fed->next_repeat = core->now + FED_REPEAT_SECONDS;
    if (thorough) {
        fed->next_thorough_repeat = core->now + THOROUGH_SECONDS;
        g_hash_table_remove_all(fed->unknown_grants);
    }
    repeat(core, NULL, thorough);
}

static void peers_flush(struct core *core)
{
    singletons_answer(core);
    offers_update(core);
    received_offers_answer(core);
    guests_report(core);
    fed_send_all(core);
}

/* scontrol abandon. */
static bool handle_holder_abandon(struct core *core, struct request *request, GError **err)
{
    const char *holder = ((const HolderLost *)request->body)->cluster;
    if (g_str_equal(holder, core->name))
        return error_set(err, ERR__BAD_INPUT, "cluster \"%s\" is not lost: it is answering", holder);
    JobFailures *report = PB_NEW(request->pool, job_failures);
    PB_SET(report, done, grants_abandon(core, holder));
    const struct conf_pair asked[] = {
        {"Holder", holder}, {"Jobs", arena_printf(request->pool, "%u", report->done)}, {0}};
    audit_record(core, request->caller, (struct audited){AUDIT_ENTRY__ACTION__ABANDON, .after = asked});
    request->reply = report;
    return true;
}

static const struct verb_row verbs[] = {
    {VERB__CLUSTER_BEACON, peers_handle_beacon},
    {VERB__FED_POST, peers_handle_post},
    {VERB__HOLDER_ABANDON, handle_holder_abandon},
    {0},
};

const struct part peer_part = {
    .verbs = verbs,
    .tick = peers_tick,
    .flush = peers_flush,
};
