/* Reads the peers' files, and maps their users to this site's. */
#include "common/auth/peers.h"

#include <sodium.h>
#include <string.h>

#include "common/auth/user_map.h"
#include "common/base/each.h"
#include "common/text/hex.h"
#include "common/text/list.h"

struct peers {
    arena *pool;
    GPtrArray *all;
    GHashTable *by_cluster;
};

SETTING_PARSER(parse_key)
{
    return hex_parse(text, field, PEER_KEY_BYTES) ||
           error_set(err, ERR__BAD_INPUT, "a key is %d hexadecimal digits", 2 * PEER_KEY_BYTES);
}

SETTING_FORMATTER(format_key)
{
    const size_t size = 2 * PEER_KEY_BYTES + 1;
    return sodium_bin2hex(g_malloc(size), size, field, PEER_KEY_BYTES);
}

static const struct setting_type key_type = {parse_key, format_key};

#define FIELD(member) offsetof(struct peer, member)

const struct setting peer_settings[] = {
    {"Site", &setting_name, FIELD(site), .help = "The site's `SiteName`, after which the file is named"},
    {"SigningKey", &key_type, FIELD(key), .help = "The public key with which its messages are signed"},
    {"Clusters", &setting_text, FIELD(clusters), .help = "The clusters that it may speak for"},
    {"RunsDbd", &setting_flag, FIELD(runs_dbd), .help = "Whether `skerry-dbd` runs there"},
    {"RelayHost", &setting_text, FIELD(relay_host), .help = "Where its relay is reached, for `srun` between sites"},
    {"RelayPort", &setting_port, FIELD(relay_port), "6815", .help = "The relay's port"},
    {"LinkKey", &setting_text, FIELD(link_key), .help = "The key with which it dials the hub"},
    {"Users", &setting_user_map, FIELD(users),
     .help = "Whom to admit: a list of `NAME`, `THEIRS:OURS` and `same`; by default nobody"},
    {"MinUid", &setting_positive, FIELD(min_uid), "1000", .help = "Nobody is mapped to a lower uid"},
    {"AccountingRights", &setting_flag, FIELD(has_rights),
     .help = "Whether its reviewers, operators and administrators keep their level here"},
    {0},
};

bool peer_complete(struct peer *peer, arena *pool, const char *name, GError **err)
{
    if (peer->clusters)
        peer->clusters = arena_adopt(pool, g_ascii_strdown(peer->clusters, -1));
    return (peer->site && !sodium_is_zero(peer->key, sizeof peer->key)) ||
           error_set(err, ERR__BAD_INPUT, "%s lacks Site or SigningKey", name);
}

struct peer *peer_load(arena *pool, const char *path, GError **err)
{
    struct peer *peer = ARENA_NEW(pool, struct peer, 1);

    if (!setting_load_file(peer_settings, peer, pool, path, FINDING_UNUSED, err) ||
        !peer_complete(peer, pool, path, err))
        return NULL;
    return peer;
}

static Caller *find_local_user(const struct peer *peer, caller_cache *cache, arena *pool, const char *user,
                               GError **err)
{
    const char *name = user ? user_map_local_name(peer->users, pool, user) : NULL;
    if (!name) {
        error_set(err, ERR__DENIED, "the user map has no entry for that name");
        return NULL;
    }
    Caller *caller = caller_with_name(cache, pool, name, err);
    if (!caller)
        return NULL;
    if (caller->is_site_admin)
        error_set(err, ERR__DENIED, "root and the daemons' user are never taken from another site");
    else if (caller->uid < peer->min_uid)
        error_set(err, ERR__DENIED, "uid %u is below MinUid=%u", caller->uid, peer->min_uid);
    else
        return caller;
    return NULL;
}

Caller *peer_map_user(const struct peer *peer, caller_cache *cache, arena *pool, const char *user, GError **err)
{
    Caller *caller = find_local_user(peer, cache, pool, user, err);

    if (!caller) {
        error_prefix(err, "%s@%s is not admitted", user ? user : "", peer->site);
        return NULL;
    }
    caller->site = arena_strdup(pool, peer->site);
    caller->login = arena_strdup(pool, user);
    PB_SET(caller, is_guest, !peer->runs_dbd && !peer->has_rights);
    return caller;
}

/* Whether the map leads to an account that exists, given that it was not taken: one of the system's. */
static bool is_barred(const struct peer *peer, caller_cache *cache, arena *pool, const char *user)
{
    const char *name = user_map_local_name(peer->users, pool, user);

    return name && !g_str_equal(name, "root") && caller_with_name(cache, pool, name, NULL);
}

Caller *peer_any_user(const struct peer *peer, caller_cache *cache, arena *pool, const char *user)
{
    Caller *caller = peer_map_user(peer, cache, pool, user, NULL);

    if (caller)
        return caller;
    caller = PB_NEW(pool, caller);
    caller->site = arena_strdup(pool, peer->site);
    caller->login = arena_strdup(pool, user);
    caller->user = arena_printf(pool, "%s@%s", user, peer->site);
    caller->uid = caller->gid = g_str_hash(caller->user) | 1U << 31;
    PB_SET(caller, is_guest, !peer->has_rights);
    PB_SET(caller, is_stranger, true);
    PB_SET(caller, is_barred, is_barred(peer, cache, pool, user));
    return caller;
}

bool peer_leaves_room_for(const struct peer *site, const struct peer *newcomer, GError **err)
{
    g_autoptr(GPtrArray) clusters = list_split(newcomer->clusters);

    if (site->runs_dbd && newcomer->runs_dbd)
        return error_set(err, ERR__EXISTS, "sites \"%s\" and \"%s\" both claim to run dbd", site->site, newcomer->site);
    EACH_ITEM (const char, cluster, clusters)
        if (list_contains(site->clusters, cluster))
            return error_set(err, ERR__EXISTS, "sites \"%s\" and \"%s\" both claim cluster \"%s\"", site->site,
                             newcomer->site, cluster);
    return true;
}

bool peers_have_room_for(const peers *trusted, const struct peer *newcomer, GError **err)
{
    EACH_ITEM (const struct peer, peer, trusted->all)
        if (strcmp(peer->site, newcomer->site) != 0 && !peer_leaves_room_for(peer, newcomer, err))
            return false;
    return true;
}

static bool add_file(peers *trusted, const char *folder, const char *name, GError **err)
{
    const char *path = arena_printf(trusted->pool, "%s/%s", folder, name);
    struct peer *peer = peer_load(trusted->pool, path, err);

    if (!peer || !peers_have_room_for(trusted, peer, err))
        return false;
    if (strcmp(name, arena_printf(trusted->pool, "%s.conf", peer->site)) != 0)
        return error_set(err, ERR__BAD_INPUT, "%s should be named %s.conf, after its Site", path, peer->site);

    g_autoptr(GPtrArray) clusters = list_split(peer->clusters);
    EACH_ITEM (const char, cluster, clusters)
        g_hash_table_insert(trusted->by_cluster, arena_strdup(trusted->pool, cluster), peer);
    g_ptr_array_add(trusted->all, peer);
    return true;
}

peers *peers_new(void)
{
    peers *trusted = g_atomic_rc_box_new(peers);

    *trusted = (peers){arena_new(), g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    return trusted;
}

peers *peers_load(const char *logins, GError **err)
{
    g_autofree char *folder = g_build_filename(logins, PEERS_FOLDER, NULL);
    g_autoptr(peers) trusted = peers_new();

    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&trusted);

    g_autoptr(GDir) listing = g_dir_open(folder, 0, err);
    if (!listing)
        return NULL;
    for (const char *name = NULL; (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".conf") && !add_file(trusted, folder, name, err))
            return NULL;
    return g_steal_pointer(&trusted);
}

peers *peers_ref(peers *trusted)
{
    return g_atomic_rc_box_acquire(trusted);
}

static void peers_clear(void *data)
{
    const peers *trusted = data;

    g_hash_table_unref(trusted->by_cluster);
    g_ptr_array_unref(trusted->all);
    arena_free(trusted->pool);
}

void peers_unref(peers *trusted)
{
    g_atomic_rc_box_release_full(trusted, peers_clear);
}

const GPtrArray *peers_all(const peers *trusted)
{
    return trusted->all;
}

const struct peer *peers_named(const peers *trusted, const char *site)
{
    EACH_ITEM (const struct peer, peer, trusted->all)
        if (g_strcmp0(peer->site, site) == 0)
            return peer;
    return NULL;
}

const struct peer *peers_with_cluster(const peers *trusted, const char *cluster)
{
    return cluster ? g_hash_table_lookup(trusted->by_cluster, cluster) : NULL;
}

const struct peer *peers_with_dbd(const peers *trusted)
{
    EACH_ITEM (const struct peer, peer, trusted->all)
        if (peer->runs_dbd)
            return peer;
    return NULL;
}
