/* Writes a site's keys and its card. */
#include "cli/site_setup/site.h"

#include <errno.h>
#include <unistd.h>

#include "cli/site_setup/authority.h"
#include "cli/site_setup/openssl.h"
#include "common/auth/secret.h"

const char *site_file(arena *pool, const struct bus_site *site, const char *name)
{
    return arena_printf(pool, "%s/%s", site->logins, name);
}

const char *site_card_path(arena *pool, const struct bus_site *site)
{
    return arena_printf(pool, "%s/%s.card", site->logins, site->name);
}

bool site_has_file(arena *pool, const struct bus_site *site, const char *name)
{
    return g_file_test(site_file(pool, site, name), G_FILE_TEST_EXISTS);
}

bool file_remove(const char *path, GError **err)
{
    return unlink(path) == 0 || errno == ENOENT || error_set_errno(err, "cannot remove %s", path);
}

bool file_write_public(const char *path, const char *text, GError **err)
{
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0644,
                                    err);
}

const char *site_read_link_key(arena *pool, const struct bus_site *site, const char *name, GError **err)
{
    return openssl_run(pool, (const char *[]){"pkey", "-pubout", "-in", site_file(pool, site, name), NULL}, err);
}

static struct card *write_card(arena *pool, const struct bus_site *site, const struct peer *claims, GError **err)
{
    struct card draft = {*claims};
    struct site_keys keys;

    draft.peer.site = site->name;
    draft.peer.link_key = site_read_link_key(pool, site, LINK_KEY_FILE, err);
    if (draft.peer.link_key && site_has_file(pool, site, NEXT_LINK_KEY_FILE)) {
        draft.old_link_key = draft.peer.link_key;
        draft.peer.link_key = site_read_link_key(pool, site, NEXT_LINK_KEY_FILE, err);
    }
    if (!draft.peer.link_key || !site_keys_load(&keys, site->logins, err))
        return NULL;
    struct card *card = card_make(pool, &draft, &keys);
    return file_write_public(site_card_path(pool, site), card->text, err) ? card : NULL;
}

/* Another host has only some of the files, and must not make up the rest. It has no card, and 0.1.0 gave it no
 * authority, but one of the site's two keys. */
static bool check_whole(arena *pool, const struct bus_site *site, GError **err)
{
    const bool has_some = site_has_file(pool, site, AUTHORITY_FILE) ||
                          site_has_file(pool, site, SIGNING_KEY_FILE) != site_has_file(pool, site, LINK_KEY_FILE);

    if (!has_some || g_file_test(site_card_path(pool, site), G_FILE_TEST_EXISTS) ||
        authority_check_key(pool, site, NULL))
        return true;
    return error_set(err, ERR__NOT_FOUND, "%s has only part of the site's files: run this on the host that has it all",
                     site->logins);
}

bool site_check_init(arena *pool, const struct bus_site *site, const struct peer *claims, GError **err)
{
    g_autoptr(peers) trusted = peers_load(site->logins, err);
    struct peer own = *claims;

    own.site = site->name;
    return trusted && card_check_clusters(pool, own.clusters, err) && peers_have_room_for(trusted, &own, err) &&
           check_whole(pool, site, err);
}

struct card *site_init(arena *pool, const struct bus_site *site, const struct peer *claims, GError **err)
{
    if (!site_check_init(pool, site, claims, err) || !authority_init(pool, site, err) || !logins_write(site, err) ||
        !secret_create(site_file(pool, site, SIGNING_KEY_FILE), err) ||
        !openssl_create_key(pool, site_file(pool, site, LINK_KEY_FILE), err))
        return NULL;
    return write_card(pool, site, claims, err);
}

struct card *site_renew_card(arena *pool, const struct bus_site *site, GError **err)
{
    const struct card *earlier = card_load(pool, site_card_path(pool, site), err);

    return earlier ? write_card(pool, site, &earlier->peer, err) : NULL;
}

bool site_begin_key_rotation(arena *pool, const struct bus_site *site, GError **err)
{
    struct site_keys keys;

    if (!card_load(pool, site_card_path(pool, site), err) || !site_keys_load(&keys, site->logins, err))
        return false;
    site_keys_begin_rotation(&keys, site->name);
    return site_keys_save(&keys, site->logins, err) && site_renew_card(pool, site, err);
}

bool site_finish_key_rotation(arena *pool G_GNUC_UNUSED, const struct bus_site *site, GError **err)
{
    struct site_keys keys;

    if (!site_keys_load(&keys, site->logins, err))
        return false;
    site_keys_finish_rotation(&keys, g_get_real_time() / G_USEC_PER_SEC);
    return site_keys_save(&keys, site->logins, err);
}

bool site_key_is_rotating(arena *pool G_GNUC_UNUSED, const struct bus_site *site)
{
    struct site_keys keys;

    return site_keys_load(&keys, site->logins, NULL) && site_keys_are_rotating(&keys);
}
