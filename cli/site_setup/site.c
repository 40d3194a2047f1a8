/* Writes a site's keys, its link to the hub and its peers' files. */
#include "cli/site_setup/site.h"

#include <string.h>
#include <unistd.h>

#include "cli/site_setup/authority.h"
#include "cli/site_setup/openssl.h"
#include "common/auth/secret.h"
#include "common/auth/site_keys.h"

static const char *in_logins(arena *pool, const struct bus_site *site, const char *name)
{
    return arena_printf(pool, "%s/%s", site->logins, name);
}

const char *site_card_path(arena *pool, const struct bus_site *site)
{
    return arena_printf(pool, "%s/%s.card", site->logins, site->name);
}

static const char *peer_path(arena *pool, const struct bus_site *site, const char *peer)
{
    return arena_printf(pool, "%s/" PEERS_FOLDER "/%s.conf", site->logins, peer);
}

static bool write_public(const char *path, const char *text, GError **err)
{
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0644,
                                    err);
}

static const char *read_link_key(arena *pool, const struct bus_site *site, GError **err)
{
    return openssl_run(pool, (const char *[]){"pkey", "-pubout", "-in", in_logins(pool, site, "link.key"), NULL}, err);
}

bool site_init(arena *pool, const struct bus_site *site, struct peer *card, GError **err)
{
    struct site_keys keys;

    if (!authority_init(pool, site, err) || !logins_write(site, err) ||
        !secret_create(in_logins(pool, site, SIGNING_KEY_FILE), err) || !site_keys_load(&keys, site->logins, err) ||
        !openssl_create_key(pool, in_logins(pool, site, "link.key"), err))
        return false;
    card->site = site->name;
    memcpy(card->key, keys.present.public, sizeof card->key);
    card->link_key = read_link_key(pool, site, err);
    return card->link_key && write_public(site_card_path(pool, site), card_format(pool, card), err);
}

/* nats-server would not start with a certificate that is damaged or for another key, and that would stop the site. */
static bool check_certificates(arena *pool, const struct bus_site *site, const struct invitation *invitation,
                               GError **err)
{
    const char *trial = in_logins(pool, site, "trial.pem");
    const char *const show_key[] = {"x509", "-noout", "-pubkey", "-in", trial, NULL};
    const char *own_key = read_link_key(pool, site, err);
    const bool readable = own_key && openssl_write_pem(trial, "CERTIFICATE", invitation->hub_certificate, err) &&
                          openssl_run(pool, show_key, err) &&
                          openssl_write_pem(trial, "CERTIFICATE", invitation->site_certificate, err);
    const char *certified = readable ? openssl_run(pool, show_key, err) : NULL;

    unlink(trial);
    if (certified && strcmp(certified, own_key) != 0)
        return error_set(err, ERR__BAD_INPUT, "the invitation was made for another card than this site's");
    return certified;
}

bool site_join(arena *pool, const struct bus_site *site, const struct invitation *invitation, GError **err)
{
    const char *hub = in_logins(pool, site, "hub.pem");
    const char *own = in_logins(pool, site, "link.pem");
    const char *link = arena_printf(pool,
                                    "leafnodes {remotes: [{\n  url: \"tls://%s:%u\"\n  account: BORDER\n"
                                    "  tls {cert_file: %s, key_file: %s, ca_file: %s, timeout: 10}\n}]}\n",
                                    invitation->hub_host, invitation->hub_port, logins_quote(pool, own),
                                    logins_quote(pool, in_logins(pool, site, "link.key")), logins_quote(pool, hub));

    if (strcmp(invitation->site, site->name) != 0)
        return error_set(err, ERR__BAD_INPUT, "the invitation is for site \"%s\", and this is \"%s\"", invitation->site,
                         site->name);
    return host_check(invitation->hub_host, err) && check_certificates(pool, site, invitation, err) &&
           openssl_write_pem(hub, "CERTIFICATE", invitation->hub_certificate, err) &&
           openssl_write_pem(own, "CERTIFICATE", invitation->site_certificate, err) &&
           secret_write(in_logins(pool, site, HUB_LINK_FILE), link, err) && logins_write(site, err);
}

void site_load_grants(arena *pool, const struct bus_site *site, struct peer *card)
{
    struct peer *earlier = peer_load(pool, peer_path(pool, site, card->site), NULL);

    if (!earlier) {
        earlier = ARENA_NEW(pool, struct peer, 1);
        setting_set_defaults(peer_settings, earlier, pool);
    }
    card->users = earlier->users;
    card->min_uid = earlier->min_uid;
    card->has_rights = earlier->has_rights;
}

bool site_trust(arena *pool, const struct bus_site *site, const struct peer *peer, GError **err)
{
    const char *folder = in_logins(pool, site, PEERS_FOLDER);
    const struct peer *self = peer_load(pool, site_card_path(pool, site), err);
    g_autoptr(peers) trusted = self ? peers_load(site->logins, err) : NULL;

    if (!trusted)
        return false;
    if (strcmp(peer->site, site->name) == 0)
        return error_set(err, ERR__EXISTS, "the card is for a site called \"%s\", as this one is", site->name);
    if (!peers_have_room_for(trusted, peer, err) || !peer_leaves_room_for(self, peer, err))
        return false;
    if (g_mkdir_with_parents(folder, 0755) < 0)
        return error_set_errno(err, "cannot make the folder %s", folder);
    return write_public(peer_path(pool, site, peer->site), card_format_with_grants(pool, peer), err);
}
