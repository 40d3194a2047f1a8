/* Writes the peers' files. A pinned key gives way only to one that it signed, or on the administrator's word. */
#include "cli/site_setup/trust.h"

#include <string.h>

static const char *peer_file(arena *pool, const struct bus_site *site, const char *peer, const char *suffix)
{
    return arena_printf(pool, "%s/" PEERS_FOLDER "/%s%s", site->logins, peer, suffix);
}

bool site_trusts(arena *pool, const struct bus_site *site, const char *peer)
{
    return g_file_test(peer_file(pool, site, peer, ".conf"), G_FILE_TEST_EXISTS);
}

static struct peer *load_pinned(arena *pool, const struct bus_site *site, const char *name, struct pin *pin,
                                GError **err)
{
    struct peer *peer = peer_load(pool, peer_file(pool, site, name, ".conf"), err);

    if (!peer || !pin_load(pin, site->logins, peer, err))
        return NULL;
    memcpy(peer->key, pin->key, PEER_KEY_BYTES);
    return peer;
}

struct card *trust_recall(arena *pool, const struct bus_site *site, const char *peer, GError **err)
{
    struct pin pin;
    const struct peer *pinned = load_pinned(pool, site, peer, &pin, err);

    return pinned ? arena_copy(pool, &(struct card){*pinned}, sizeof(struct card)) : NULL;
}

static bool check_room(arena *pool, const struct bus_site *site, const struct peer *peer, GError **err)
{
    const struct card *own = card_load(pool, site_card_path(pool, site), err);
    g_autoptr(peers) trusted = own ? peers_load(site->logins, err) : NULL;

    if (!trusted)
        return false;
    if (strcmp(peer->site, site->name) == 0)
        return error_set(err, ERR__EXISTS, "the card is for a site called \"%s\", as this one is", site->name);
    return peers_have_room_for(trusted, peer, err) && peer_leaves_room_for(&own->peer, peer, err);
}

static bool move_pin(arena *pool, struct trust *trust, const struct card *card, enum replacement replacement,
                     GError **err)
{
    const struct key_claim claim = card_key_claim(pool, card);
    const char *name = card->peer.site;

    pin_follow(&trust->pin, name, &claim, g_get_real_time() / G_USEC_PER_SEC);
    trust->replaces_key = memcmp(trust->pin.key, claim.key, PEER_KEY_BYTES) != 0;
    if (!trust->replaces_key || replacement != REPLACE_NEVER)
        return true;
    if (pin_has_had(&trust->pin, claim.key))
        return error_set(err, ERR__CREDENTIAL,
                         "the card has a key that site \"%s\" has since rotated: ask for a new card or, to change only "
                         "the grants, give the site's name in its place",
                         name);
    return error_set(err, ERR__CREDENTIAL,
                     "the card has the key %s, which was not signed by the one that is pinned for site \"%s\", %s: if "
                     "its administrator confirms the new one, add --replace-key=keep-grants or "
                     "--replace-key=drop-grants",
                     key_fingerprint(pool, claim.key), name, key_fingerprint(pool, trust->pin.key));
}

static bool grant(arena *pool, struct peer *peer, const char *key, const char *value, GError **err)
{
    return !value || setting_apply(peer_settings, peer, pool, (struct conf_pair){key, value}, err);
}

static bool set_grants(arena *pool, struct trust *trust, const struct grants *grants, GError **err)
{
    const bool drops = grants->replacement == REPLACE_DROPPING_GRANTS;
    struct peer none = {0};
    const struct peer *kept = trust->earlier && !drops ? trust->earlier : &none;
    struct peer *peer = &trust->peer;

    setting_set_defaults(peer_settings, &none, pool);
    peer->users = kept->users;
    peer->min_uid = kept->min_uid;
    peer->has_rights = kept->has_rights;
    return grant(pool, peer, "Users", grants->users, err) && grant(pool, peer, "MinUid", grants->min_uid, err) &&
           grant(pool, peer, "AccountingRights", grants->rights, err);
}

struct trust *trust_prepare(arena *pool, const struct bus_site *site, const struct card *card,
                            const struct grants *grants, GError **err)
{
    struct trust *trust = arena_copy(pool, &(struct trust){card->peer}, sizeof *trust);

    if (!check_room(pool, site, &card->peer, err))
        return NULL;
    if (site_trusts(pool, site, card->peer.site)) {
        trust->earlier = load_pinned(pool, site, card->peer.site, &trust->pin, err);
        if (!trust->earlier || !move_pin(pool, trust, card, grants->replacement, err))
            return NULL;
    }
    return set_grants(pool, trust, grants, err) ? trust : NULL;
}

bool trust_save(arena *pool, const struct bus_site *site, const struct trust *trust, GError **err)
{
    const char *folder = site_file(pool, site, PEERS_FOLDER);
    const char *name = trust->peer.site;
    const bool has_history = trust->pin.count > 0 && !trust->replaces_key;

    if (g_mkdir_with_parents(folder, 0755) < 0)
        return error_set_errno(err, "cannot make the folder %s", folder);
    return (has_history ? pin_save(&trust->pin, site->logins, name, err)
                        : file_remove(peer_file(pool, site, name, PIN_SUFFIX), err)) &&
           file_write_public(peer_file(pool, site, name, ".conf"),
                             record_format(pool, peer_settings, &trust->peer, "LinkKey"), err);
}

bool trust_remove(arena *pool, const struct bus_site *site, const char *peer, GError **err)
{
    return file_remove(peer_file(pool, site, peer, ".conf"), err) &&
           file_remove(peer_file(pool, site, peer, PIN_SUFFIX), err);
}
