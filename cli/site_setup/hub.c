/* Writes a hub's folder. */
#include "cli/site_setup/hub.h"

#include <string.h>
#include <unistd.h>

#include "cli/site_setup/openssl.h"
#include "common/auth/secret.h"
#include "common/bus/logins.h"
#include "common/bus/subject.h"

#define CERTIFICATE_DAYS "7300"

static const struct setting hub_settings[] = {
    {"Host", &setting_text, offsetof(struct hub, host), "localhost"},
    {"Listen", &setting_text, offsetof(struct hub, listen), "localhost"},
    {"Port", &setting_port, offsetof(struct hub, port)},
    {0},
};

static const char *in_folder(arena *pool, const char *folder, const char *name)
{
    return arena_adopt(pool, g_canonicalize_filename(arena_printf(pool, "%s/%s", folder, name), NULL));
}

static const char *quoted_path(arena *pool, const char *folder, const char *name)
{
    return logins_quote(pool, in_folder(pool, folder, name));
}

static const char *card_path(arena *pool, const char *folder, const char *site)
{
    return arena_printf(pool, "%s/%s.card", folder, site);
}

/* It names the key as well as the site, so a certificate is worthless once the site's card has another key. */
static const char *common_name(arena *pool, const struct peer *card)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, card->link_key, -1);
    return arena_printf(pool, "CN=%.30s.%.32s", card->site, digest);
}

struct hub *hub_load(arena *pool, const char *folder, GError **err)
{
    struct hub *hub = ARENA_NEW(pool, struct hub, 1);

    return setting_load_file(hub_settings, hub, pool, in_folder(pool, folder, "address"), FINDING_INVALID, err) ? hub
                                                                                                                : NULL;
}

static bool append_site(GString *conf, arena *pool, const char *path, GError **err)
{
    const struct peer *card = peer_load(pool, path, err);
    if (!card)
        return false;
    g_autofree char *token = subject_token(card->site);
    g_string_append_printf(conf, "  {user: \"%s\", permissions: {subscribe: [\"%s.>\", \"_.everyone.>\"]}}\n",
                           common_name(pool, card), token);
    return true;
}

/* A server with no users would let everyone in, so there is always one, which no certificate names. */
static bool append_sites(GString *conf, arena *pool, const char *folder, GError **err)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, err);

    if (!listing)
        return false;
    g_string_append(conf, "authorization {users: [\n  {user: \"nobody\"}\n");
    for (const char *name = NULL; (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".card") && !append_site(conf, pool, in_folder(pool, folder, name), err))
            return false;
    g_string_append(conf, "]}\n");
    return true;
}

/* The port for ordinary clients is of no use here, but cannot be turned off, so it too wants a certificate. */
static bool write_server_conf(arena *pool, const char *folder, const struct hub *hub, GError **err)
{
    g_autoptr(GString) conf = g_string_new(NULL);
    const char *certificate = quoted_path(pool, folder, "hub.pem");
    const char *tls =
        arena_printf(pool, "tls {cert_file: %s, key_file: %s, ca_file: %s, verify_and_map: true, timeout: 10}",
                     certificate, quoted_path(pool, folder, "hub.key"), certificate);

    logins_start_conf(conf, true);
    g_string_append_printf(conf, "host: \"127.0.0.1\"\nport: -1\n%s\n", tls);
    g_string_append_printf(conf, "leafnodes {\n  host: \"%s\"\n  port: %u\n  no_advertise: true\n  %s\n}\n",
                           hub->listen, hub->port, tls);
    return append_sites(conf, pool, folder, err) && secret_write(in_folder(pool, folder, "nats.conf"), conf->str, err);
}

/* Sites pin the certificate, so it is made again only for a new name. */
static bool certify_hub(arena *pool, const char *folder, const char *host, GError **err)
{
    const struct hub *earlier = hub_load(pool, folder, NULL);
    const char *key = in_folder(pool, folder, "hub.key");
    const char *name = arena_printf(pool, "subjectAltName=%s:%s", g_hostname_is_ip_address(host) ? "IP" : "DNS", host);
    const char *const arguments[] = {"req",   "-x509",          "-key",    key,  "-subj", "/CN=Skerry hub",
                                     "-days", CERTIFICATE_DAYS, "-addext", name, NULL};

    if (earlier && g_strcmp0(earlier->host, host) == 0)
        return true;
    const char *certificate = openssl_create_key(pool, key, err) ? openssl_run(pool, arguments, err) : NULL;
    return certificate && openssl_write_pem(in_folder(pool, folder, "hub.pem"), "CERTIFICATE", certificate, err);
}

bool hub_init(arena *pool, const char *folder, const struct hub *hub, GError **err)
{
    const char *address = arena_printf(pool, "Host=%s\nListen=%s\nPort=%u\n", hub->host, hub->listen, hub->port);

    if (!host_check(hub->host, err) || !host_check(hub->listen, err))
        return false;
    if (g_mkdir_with_parents(folder, 0700) < 0)
        return error_set_errno(err, "cannot make the folder %s", folder);
    return certify_hub(pool, folder, hub->host, err) &&
           secret_write(in_folder(pool, folder, "address"), address, err) && write_server_conf(pool, folder, hub, err);
}

static const char *certify_site(arena *pool, const char *folder, const struct peer *card, GError **err)
{
    const char *key = in_folder(pool, folder, "applicant.pub");
    const char *const arguments[] = {"x509",
                                     "-new",
                                     "-force_pubkey",
                                     key,
                                     "-subj",
                                     arena_printf(pool, "/%s", common_name(pool, card)),
                                     "-CA",
                                     in_folder(pool, folder, "hub.pem"),
                                     "-CAkey",
                                     in_folder(pool, folder, "hub.key"),
                                     "-days",
                                     CERTIFICATE_DAYS,
                                     NULL};
    const char *certificate =
        openssl_write_pem(key, "PUBLIC KEY", card->link_key, err) ? openssl_run(pool, arguments, err) : NULL;

    unlink(key);
    return certificate;
}

struct invitation *hub_admit(arena *pool, const char *folder, const struct peer *card, GError **err)
{
    if (!card->link_key) {
        error_set(err, ERR__BAD_INPUT, "the card of site \"%s\" has no LinkKey", card->site);
        return NULL;
    }
    const struct hub *hub = hub_load(pool, folder, err);
    const char *own = hub ? openssl_read_pem(pool, in_folder(pool, folder, "hub.pem"), err) : NULL;
    const char *theirs = own ? certify_site(pool, folder, card, err) : NULL;
    if (!theirs || !secret_write(card_path(pool, folder, card->site), card_format(pool, card), err) ||
        !write_server_conf(pool, folder, hub, err))
        return NULL;

    const struct invitation invitation = {card->site, hub->host, hub->port, own, theirs};
    return arena_copy(pool, &invitation, sizeof invitation);
}

bool hub_expel(arena *pool, const char *folder, const char *site, GError **err)
{
    const struct hub *hub = hub_load(pool, folder, err);

    if (!hub)
        return false;
    if (strchr(site, '/') || unlink(card_path(pool, folder, site)) < 0)
        return error_set(err, ERR__NOT_FOUND, "the hub in %s has no site \"%s\"", folder, site);
    return write_server_conf(pool, folder, hub, err);
}
