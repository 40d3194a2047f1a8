/* Keeps the last beacon of each daemon, and lists the clusters from those. */
#include "federation/route/directory.h"

#include <string.h>

#include "common/base/each.h"
#include "common/base/order.h"
#include "common/policy/departure.h"
#include "common/text/printable.h"
#include "common/text/timestamp.h"

enum {
    PARTING_SECONDS = 30, /* by when a site that has left in order has fallen silent */
    SILENCE_MS = 3500     /* three beacons missed */
};

struct directory {
    const char *site;
    int64_t started_at;
    GHashTable *clusters; /* name -> struct target */
    GHashTable *fedds;    /* site -> struct target */
    struct target dbd;
    GHashTable *registered; /* name -> ClusterEntry, as dbd last listed them; NULL before that */
    arena *registered_pool;
};

static void target_free(void *item)
{
    struct target *target = item;

    g_bytes_unref(target->beacon);
    g_free(target->our_refusal);
    g_free(target->their_refusal);
    g_free(target);
}

directory *directory_new(const char *site, struct moment now)
{
    directory *known = g_new0(directory, 1);

    known->site = g_intern_string(site);
    known->started_at = now.wall;
    known->clusters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, target_free);
    known->fedds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, target_free);
    known->dbd.address.role = ROLE_DBD;
    return known;
}

static void forget_registered(directory *known)
{
    g_clear_pointer(&known->registered, g_hash_table_unref);
    g_clear_pointer(&known->registered_pool, arena_free);
}

void directory_free(directory *known)
{
    forget_registered(known);
    g_hash_table_unref(known->clusters);
    g_hash_table_unref(known->fedds);
    g_free(known);
}

struct target *directory_find(const directory *known, enum role role, const char *cluster)
{
    if (role == ROLE_DBD)
        return (struct target *)&known->dbd;
    return role == ROLE_CTLD && cluster ? g_hash_table_lookup(known->clusters, cluster) : NULL;
}

static struct target *find_or_add(directory *known, const char *site, const char *cluster)
{
    struct target *target = directory_find(known, ROLE_CTLD, cluster);

    if (!target) {
        target = g_new0(struct target, 1);
        target->address = (struct address){ROLE_CTLD, g_intern_string(site), g_intern_string(cluster)};
        g_hash_table_insert(known->clusters, (char *)target->address.cluster, target);
    }
    return target;
}

void directory_expect(directory *known, const char *site, const char *cluster)
{
    struct target *target = find_or_add(known, site, cluster);

    target->address.site = g_intern_string(site);
    target->is_configured = true;
}

void directory_expect_site(directory *known, const char *site)
{
    struct target *fedd = g_hash_table_lookup(known->fedds, site);

    if (!fedd) {
        fedd = g_new0(struct target, 1);
        fedd->address = (struct address){ROLE_FEDD, g_intern_string(site)};
        g_hash_table_insert(known->fedds, (char *)fedd->address.site, fedd);
    }
    fedd->is_configured = true;
}

void directory_forget_sites(directory *known)
{
    EACH_VALUE (struct target, fedd, known->fedds)
        fedd->is_configured = false;
    EACH_VALUE (struct target, target, known->clusters)
        if (target->address.site != known->site)
            target->is_configured = false;
}

void directory_hear_site(directory *known, const char *site, struct moment now)
{
    struct target *fedd = g_hash_table_lookup(known->fedds, site);

    if (fedd && target_hear(fedd, now)) {
        fedd->echo_due_at = now.steady + SILENCE_MS;
        g_clear_pointer(&fedd->their_refusal, g_free);
    }
}

void directory_hear_echo(directory *known, const char *site, const PeerEcho *echo, struct moment now)
{
    struct target *fedd = g_hash_table_lookup(known->fedds, site);

    if (!fedd)
        return;
    fedd->echo_due_at = now.steady + SILENCE_MS;
    g_free(fedd->their_refusal);
    fedd->their_refusal = echo->refusal ? printable_copy(echo->refusal) : NULL;
}

void directory_note_refusal(directory *known, const char *site, const char *reason)
{
    struct target *fedd = g_hash_table_lookup(known->fedds, site);

    if (!fedd)
        return;
    g_free(fedd->our_refusal);
    fedd->our_refusal = reason ? printable_copy(reason) : NULL;
}

bool target_hear(struct target *target, struct moment now)
{
    const bool was_silent = target->silent_from <= now.steady;

    target->silent_from = now.steady + SILENCE_MS;
    target->heard_at = now.steady;

    target->last_heard = now.wall;
    return was_silent;
}

void target_mark_absent(struct target *target, struct moment now)
{
    target->silent_from = MIN(target->silent_from, now.steady);
}

static struct target *find_sender(directory *known, struct address from)
{
    if (from.role == ROLE_FEDD)
        return g_hash_table_lookup(known->fedds, from.site);
    return from.role == ROLE_CTLD ? find_or_add(known, from.site, from.cluster)
                                  : directory_find(known, from.role, NULL);
}

void directory_note_release(directory *known, struct address from, const Envelope *envelope, struct moment now)
{
    struct target *target = find_sender(known, from);
    g_autoptr(GError) mismatch = NULL;

    if (!target)
        return;
    if (g_strcmp0(target->release, envelope->release) != 0)
        target->release = g_intern_string(envelope->release);
    target->mismatch = envelope_check_protocol(envelope, &mismatch) ? NULL : g_intern_string(mismatch->message);
    if (target->mismatch) {
        target->address.site = from.site;
        target_mark_absent(target, now);
    }
}

static bool hear_beacon(struct target *target, struct address from, uint64_t epoch, struct moment now)
{
    const bool has_restarted = epoch != target->epoch;

    target->address.site = from.site;
    target->epoch = epoch;
    return target_hear(target, now) || has_restarted;
}

bool directory_hear_cluster(directory *known, struct address from, const ClusterBeacon *beacon, struct moment now)
{
    struct target *target = find_or_add(known, from.site, from.cluster);
    const bool is_deposed = beacon->epoch < target->epoch && target->silent_from > now.steady;

    if (is_deposed)
        return false;
    const bool may_have_lost = hear_beacon(target, from, beacon->epoch, now);

    target->clock_ms = beacon->clock_ms;
    g_bytes_unref(target->beacon);
    target->beacon = pb_pack(beacon);
    if (beacon->leaving)
        target_mark_absent(target, now);
    return may_have_lost && !beacon->leaving;
}

bool directory_hear_dbd(directory *known, struct address from, const DbdBeacon *beacon, struct moment now)
{
    forget_registered(known);
    known->registered_pool = arena_new();
    known->registered = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < beacon->n_clusters; i++) {
        ClusterEntry *entry = pb_copy(known->registered_pool, beacon->clusters[i]);
        g_hash_table_insert(known->registered, (char *)entry->name, entry);
        find_or_add(known, entry->site, entry->name);
    }
    known->dbd.clock_ms = beacon->clock_ms;
    return hear_beacon(&known->dbd, from, beacon->epoch, now);
}

static const ClusterEntry *find_registered(const directory *known, const struct target *target)
{
    const char *name = target->address.cluster;
    return known->registered && name ? g_hash_table_lookup(known->registered, name) : NULL;
}

/* NULL unless the site has left. */
static const Departure *find_departure(const directory *known, const char *site)
{
    if (known->registered && site)
        EACH_VALUE (const ClusterEntry, entry, known->registered)
            if (g_strcmp0(entry->site, site) == 0 && departure_is_done(entry->departure))
                return entry->departure;
    return NULL;
}

/* Whether its site or this one has left the other. What dbd last said of other sites' clusters counts only for as long
 * as dbd's own site is trusted. */
static bool is_parted(const directory *known, const struct target *target)
{
    const char *site = target->address.site, *dbd_site = known->dbd.address.site;
    const struct target *dbd_fedd = dbd_site ? g_hash_table_lookup(known->fedds, dbd_site) : NULL;

    return site != known->site && (find_departure(known, site) || find_departure(known, known->site) ||
                                   (!target->is_configured && dbd_fedd && !dbd_fedd->is_configured));
}

bool directory_is_complete(const directory *known)
{
    EACH_VALUE (const struct target, target, known->clusters)
        if (!target->beacon && !is_parted(known, target))
            return false;
    return known->registered != NULL;
}

static int64_t last_heard(const directory *known, const struct target *target)
{
    const ClusterEntry *registered = find_registered(known, target);
    return target->last_heard || !registered ? target->last_heard : registered->last_heard;
}

/* A controller that is heard has the last word on its membership, since that is what its job ids follow. One at
 * another site has not, or it could have the requests about a third's jobs sent to itself. */
static ClusterEntry *describe(const directory *known, const struct target *target, arena *pool, struct moment now)
{
    const ClusterEntry *registered = find_registered(known, target);
    ClusterEntry *entry = registered ? pb_copy(pool, registered) : PB_NEW(pool, cluster_entry);

    entry->name = target->address.cluster ? target->address.cluster : role_name(target->address.role);
    entry->site = target->address.site;
    PB_SET(entry, reachable, target->silent_from > now.steady);
    entry->last_heard = last_heard(known, target);
    entry->has_last_heard = entry->last_heard != 0;
    entry->release = target->release;
    entry->mismatch = target->mismatch;
    if (target->beacon)
        entry->beacon = pb_unpack_lenient(pool, &cluster_beacon__descriptor, pb_bytes(target->beacon), NULL);
    if (target->beacon && ((entry->reachable && entry->site == known->site) || !registered)) {
        entry->federation = entry->beacon->federation;
        entry->has_number = entry->beacon->has_number;
        entry->number = entry->beacon->number;
    }
    return entry;
}

static const char *explain_rejection(const directory *known, const struct target *fedd, arena *pool, bool is_heard)
{
    const char *site = fedd->address.site;

    if (fedd->our_refusal)
        return arena_printf(pool, "a message from %s to %s was refused: %s", site, known->site, fedd->our_refusal);
    if (fedd->their_refusal && is_heard)
        return arena_printf(pool, "a message from %s to %s was refused: %s", known->site, site, fedd->their_refusal);
    return NULL;
}

static bool is_one_way(const struct target *fedd, struct moment now)
{
    return fedd->silent_from > now.steady && fedd->echo_due_at <= fedd->heard_at;
}

static ClusterEntry *describe_site(const directory *known, const struct target *fedd, arena *pool, struct moment now)
{
    ClusterEntry *entry = describe(known, fedd, pool, now);

    entry->rejection = explain_rejection(known, fedd, pool, entry->reachable);
    if (is_one_way(fedd, now))
        PB_SET(entry, is_one_way, true);
    return entry;
}

static bool was_deleted(const directory *known, const struct target *target, struct moment now)
{
    return known->registered && !find_registered(known, target) && !target->is_configured && !target->mismatch &&
           target->silent_from <= now.steady;
}

/* One that has left is listed only if it is still, or again, talking to this one: someone has a step left to take. */
static void add_site(Directory *listing, const directory *known, const struct target *fedd, arena *pool,
                     struct moment now)
{
    ClusterEntry *entry = describe_site(known, fedd, pool, now);
    const Departure *departure = find_departure(known, entry->site);

    entry->departure = departure ? pb_copy(pool, departure) : NULL;
    if (!is_parted(known, fedd) || (departure && entry->reachable && !entry->is_one_way && !entry->rejection &&
                                    entry->last_heard > departure->left_at + PARTING_SECONDS))
        PB_ADD(pool, listing, fedds, entry);
}

Directory *directory_list(const directory *known, arena *pool, struct moment now)
{
    Directory *listing = PB_NEW(pool, directory);

    listing->site = known->site;
    listing->release = SKERRY_VERSION;
    listing->dbd = describe(known, &known->dbd, pool, now);
    EACH_VALUE (const struct target, target, known->clusters)
        if (!was_deleted(known, target, now) && !is_parted(known, target))
            PB_ADD(pool, listing, clusters, describe(known, target, pool, now));
    EACH_VALUE (const struct target, fedd, known->fedds)
        if (fedd->is_configured)
            add_site(listing, known, fedd, pool, now);
    if (listing->n_clusters > 1)
        qsort(listing->clusters, listing->n_clusters, sizeof(ClusterEntry *), order_cluster_entries);
    return listing;
}

/* NULL for a daemon of this site, or one that is not known. */
static const struct target *find_fedd_of(const directory *known, const struct target *target)
{
    return target && target->address.site ? g_hash_table_lookup(known->fedds, target->address.site) : NULL;
}

uint64_t directory_silent_from(const directory *known, const struct target *target, uint64_t lag_ms, struct moment now)
{
    const struct target *fedd = find_fedd_of(known, target);

    if (!target)
        return 0;
    return fedd && is_one_way(fedd, now) ? MIN(target->silent_from, fedd->echo_due_at + lag_ms) : target->silent_from;
}

void directory_explain_silence(const directory *known, const struct target *target, const char *cluster,
                               struct moment now, GError **err)
{
    const int64_t heard = target ? last_heard(known, target) : 0;
    g_autofree char *since = timestamp_format_standard(heard ? heard : known->started_at);
    g_autofree char *who = target == &known->dbd ? g_strdup("dbd") : g_strdup_printf("cluster \"%s\"", cluster);
    const struct target *fedd = find_fedd_of(known, target);
    g_autoptr(arena) pool = arena_new();
    const char *rejection = fedd ? explain_rejection(known, fedd, pool, false) : NULL;

    if (target && target->mismatch)
        error_set(err, ERR__UNREACHABLE, "%s cannot talk to this site's fedd: %s", who, target->mismatch);
    else if (fedd && !rejection && is_one_way(fedd, now))
        error_set(err, ERR__UNREACHABLE, "%s is unreachable: site \"%s\" is heard, but does not answer this one", who,
                  fedd->address.site);
    else
        error_set(err, ERR__UNREACHABLE, "%s has been unreachable since %s%s%s%s", who, since,
                  heard ? "" : " or earlier", rejection ? ": " : "", rejection ? rejection : "");
}
