/* The keys for sealing are the X25519 forms of the Ed25519 ones that sign, so a card needs only one. */
#include "common/bus/keyring.h"

#include <sodium.h>
#include <string.h>

#include "common/base/each.h"
#include "common/daemon/log.h"

struct keyring {
    const char *logins; /* interned, like the next */
    const char *site;

    GMutex lock;
    struct site_keys own;
    GArray *earlier;    /* of struct signing_key: those that own has had, and still has in its lineage */
    GHashTable *pins;   /* interned site -> struct pin */
    GHashTable *shared; /* GBytes of the two public keys -> their secret */
};

static GHashTable *pins_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

keyring *keyring_new(const char *logins, const char *site)
{
    keyring *ring = g_new0(keyring, 1);

    ring->logins = g_intern_string(logins);
    ring->site = g_intern_string(site);
    g_mutex_init(&ring->lock);
    ring->earlier = g_array_new(false, false, sizeof(struct signing_key));
    ring->pins = pins_new();
    ring->shared = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    return ring;
}

void keyring_free(keyring *ring)
{
    g_hash_table_unref(ring->shared);
    g_hash_table_unref(ring->pins);
    g_array_unref(ring->earlier);
    g_mutex_clear(&ring->lock);
    g_free(ring);
}

static void replace_own(keyring *ring, const struct site_keys *keys)
{
    if (memcmp(ring->own.present.public, keys->present.public, PEER_KEY_BYTES) != 0)
        g_array_prepend_val(ring->earlier, ring->own.present);
    g_array_set_size(ring->earlier, MIN(ring->earlier->len, keys->count));
    ring->own = *keys;
    g_hash_table_remove_all(ring->shared);
}

bool keyring_load(keyring *ring, const peers *trusted, GError **err)
{
    g_autoptr(GHashTable) pins = pins_new();
    struct site_keys keys;

    EACH_ITEM (const struct peer, peer, peers_all(trusted)) {
        struct pin *pin = g_new(struct pin, 1);
        g_hash_table_insert(pins, (char *)g_intern_string(peer->site), pin);
        if (!pin_load(pin, ring->logins, peer, err))
            return false;
    }
    const bool has_peers = peers_all(trusted)->len > 0;
    if (has_peers && !site_keys_load(&keys, ring->logins, err))
        return false;

    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&ring->lock);
    if (has_peers)
        replace_own(ring, &keys);
    g_hash_table_unref(ring->pins);
    ring->pins = g_steal_pointer(&pins);
    return true;
}

const char *keyring_site(const keyring *ring)
{
    return ring->site;
}

void keyring_own(keyring *ring, struct site_keys *keys)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&ring->lock);

    *keys = ring->own;
}

bool keyring_pin(keyring *ring, const char *site, struct pin *pin, GError **err)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&ring->lock);
    const struct pin *found = g_hash_table_lookup(ring->pins, site);

    if (!found)
        return error_set(err, ERR__DENIED, "site \"%s\" is not trusted", site);
    *pin = *found;
    return true;
}

static void record_move(const keyring *ring, const char *site, const struct pin *pin)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;

    log_info("site %s has rotated its key to %s%s", site, key_fingerprint(pool, pin->key),
             pin->former[pin->count - 1].retired_at ? "" : ", and has yet to retire the old one");
    if (!pin_save(pin, ring->logins, site, &err))
        log_error("could not save the new key of site %s, so trust its card again: %s", site, err->message);
}

bool keyring_follow(keyring *ring, const char *site, const struct key_claim *claim, int64_t now)
{
    g_mutex_lock(&ring->lock);
    struct pin *found = g_hash_table_lookup(ring->pins, site);
    const bool has_moved = found && pin_follow(found, site, claim, now);
    const struct pin pin = found ? *found : (struct pin){0};
    g_mutex_unlock(&ring->lock);

    if (has_moved)
        record_move(ring, site, &pin);
    return found && pin_accepts(&pin, claim->key, now);
}

static bool has_id(const uint8_t *key, const uint8_t *id)
{
    return memcmp(key, id, KEY_ID_BYTES) == 0;
}

static const struct signing_key *find_own(const keyring *ring, const uint8_t *id, int64_t now)
{
    const struct site_keys *own = &ring->own;
    bool is_recent = false;

    if (has_id(own->present.public, id))
        return &own->present;
    if (site_keys_are_rotating(own) && has_id(own->previous.public, id))
        return &own->previous;
    for (size_t i = 0; i < own->count; i++)
        is_recent |= has_id(own->lineage[i].key, id) && key_works(own->retired_at[i], MESSAGE_LIFE_SECONDS, now);
    for (unsigned i = 0; is_recent && i < ring->earlier->len; i++)
        if (has_id(g_array_index(ring->earlier, struct signing_key, i).public, id))
            return &g_array_index(ring->earlier, struct signing_key, i);
    return NULL;
}

static uint8_t *agree(const struct signing_key *own, const uint8_t *theirs)
{
    uint8_t secret[crypto_box_SECRETKEYBYTES];
    uint8_t public[crypto_box_PUBLICKEYBYTES];
    uint8_t shared[SHARED_KEY_BYTES];

    crypto_sign_ed25519_sk_to_curve25519(secret, own->secret);
    if (crypto_sign_ed25519_pk_to_curve25519(public, theirs) != 0 || crypto_box_beforenm(shared, public, secret) != 0)
        return NULL;
    return g_memdup2(shared, sizeof shared);
}

bool keyring_shared(keyring *ring, const uint8_t *own_id, const uint8_t *theirs, int64_t now,
                    uint8_t shared[SHARED_KEY_BYTES])
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&ring->lock);
    const struct signing_key *own = find_own(ring, own_id, now);
    uint8_t both[2][PEER_KEY_BYTES];

    if (!own)
        return false;
    memcpy(both[0], own->public, PEER_KEY_BYTES);
    memcpy(both[1], theirs, PEER_KEY_BYTES);
    g_autoptr(GBytes) pair = g_bytes_new(both, sizeof both);
    if (!g_hash_table_contains(ring->shared, pair))
        g_hash_table_insert(ring->shared, g_bytes_ref(pair), agree(own, theirs));
    const uint8_t *secret = g_hash_table_lookup(ring->shared, pair);
    if (secret)
        memcpy(shared, secret, SHARED_KEY_BYTES);
    return secret;
}
