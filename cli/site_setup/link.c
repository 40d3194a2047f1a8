/* Writes the certificates of a site's link, and the leaf node's part of nats.conf. */
#include "cli/site_setup/link.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/site_setup/hub.h"
#include "cli/site_setup/openssl.h"
#include "common/auth/secret.h"
#include "common/text/timestamp.h"

#define LOCAL_HUB_FILE "hub.folder"

static bool check_certificate(arena *pool, const char *path, const char *key, const char *body, GError **err)
{
    int64_t end = 0;

    if (!openssl_write_pem(path, "CERTIFICATE", body, err))
        return false;
    if (!openssl_certificate_end(pool, path, &end, NULL))
        return error_set(err, ERR__BAD_INPUT, "the invitation's %s is damaged", key);
    return end > g_get_real_time() / G_USEC_PER_SEC ||
           error_set(err, ERR__CREDENTIAL, "the invitation's %s expired at %s", key,
                     (char *)arena_adopt(pool, timestamp_format_standard(end)));
}

/* The key that it certifies. A link would never come up with certificates that are damaged, or from two hubs. */
static const char *read_certified_key(arena *pool, const struct bus_site *site, const struct invitation *invitation,
                                      GError **err)
{
    const char *hub = site_file(pool, site, "trial-hub.pem");
    const char *own = site_file(pool, site, "trial-link.pem");
    const char *const verify[] = {"verify", "-no_check_time", "-check_ss_sig", "-trusted", hub, own, NULL};
    const bool is_sound = check_certificate(pool, hub, "HubCertificate", invitation->hub_certificate, err) &&
                          check_certificate(pool, own, "SiteCertificate", invitation->site_certificate, err) &&
                          (openssl_output(pool, verify, NULL) ||
                           error_set(err, ERR__BAD_INPUT, "the invitation's certificates do not belong together"));
    const char *key =
        is_sound ? openssl_run(pool, (const char *[]){"x509", "-noout", "-pubkey", "-in", own, NULL}, err) : NULL;

    unlink(hub);
    unlink(own);
    return key;
}

static bool is_next_key(arena *pool, const struct bus_site *site, const char *key)
{
    return site_has_file(pool, site, NEXT_LINK_KEY_FILE) &&
           g_strcmp0(key, site_read_link_key(pool, site, NEXT_LINK_KEY_FILE, NULL)) == 0;
}

bool link_check(arena *pool, const struct bus_site *site, const struct invitation *invitation, GError **err)
{
    if (strcmp(invitation->site, site->name) != 0)
        return error_set(err, ERR__BAD_INPUT, "the invitation is for site \"%s\", and this is \"%s\"", invitation->site,
                         site->name);
    if (!site_has_file(pool, site, LINK_KEY_FILE))
        return error_set(err, ERR__NOT_FOUND, "%s has no keys: run \"skerry site init\" first", site->logins);
    const char *own = site_read_link_key(pool, site, LINK_KEY_FILE, err);
    const char *certified = own ? read_certified_key(pool, site, invitation, err) : NULL;
    return certified && (strcmp(certified, own) == 0 || is_next_key(pool, site, certified) ||
                         error_set(err, ERR__BAD_INPUT, "the invitation was made for another card than this site's"));
}

static bool install_certificates(arena *pool, const struct bus_site *site, const struct invitation *invitation,
                                 bool *has_new_key, GError **err)
{
    const char *next = site_file(pool, site, NEXT_LINK_KEY_FILE);

    *has_new_key = site_has_file(pool, site, NEXT_LINK_KEY_FILE) &&
                   is_next_key(pool, site, read_certified_key(pool, site, invitation, NULL));
    if (!openssl_write_pem(site_file(pool, site, HUB_CERTIFICATE_FILE), "CERTIFICATE", invitation->hub_certificate,
                           err) ||
        !openssl_write_pem(site_file(pool, site, LINK_CERTIFICATE_FILE), "CERTIFICATE", invitation->site_certificate,
                           err))
        return false;
    if (*has_new_key && rename(next, site_file(pool, site, LINK_KEY_FILE)) < 0)
        return error_set_errno(err, "cannot rename %s", next);
    return !*has_new_key || site_renew_card(pool, site, err);
}

static const char *quoted_file(arena *pool, const struct bus_site *site, const char *name)
{
    return logins_quote(pool, site_file(pool, site, name));
}

/* NULL if there is no such file. */
static const char *read_folder_name(arena *pool, const char *path)
{
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? arena_adopt(pool, text) : NULL;
}

static const char *local_site_file(arena *pool, const char *hub, const char *site)
{
    return arena_printf(pool, "%s/%s" HUB_LOCAL_SITE_SUFFIX, hub, site);
}

static const char *absolute(arena *pool, const char *path)
{
    return arena_adopt(pool, g_canonicalize_filename(path, NULL));
}

/* A copy of the site's folder is not the one that the hub names. */
const char *link_local_hub(arena *pool, const struct bus_site *site)
{
    const char *hub = read_folder_name(pool, site_file(pool, site, LOCAL_HUB_FILE));
    const char *logins = hub ? read_folder_name(pool, local_site_file(pool, hub, site->name)) : NULL;

    return g_strcmp0(logins, absolute(pool, site->logins)) == 0 ? hub : NULL;
}

bool link_join(arena *pool, const struct bus_site *site, const struct invitation *invitation, bool *has_new_key,
               GError **err)
{
    const char *local = link_local_hub(pool, site);
    const char *link =
        arena_printf(pool,
                     "leafnodes {remotes: [{\n  url: \"tls://%s:%u\"\n  account: BORDER\n"
                     "  tls {cert_file: %s, key_file: %s, ca_file: %s, timeout: 10}\n}]}\n",
                     invitation->hub_host, invitation->hub_port, quoted_file(pool, site, LINK_CERTIFICATE_FILE),
                     quoted_file(pool, site, LINK_KEY_FILE), quoted_file(pool, site, HUB_CERTIFICATE_FILE));

    if (local && !hub_has_issued(pool, local, invitation) && !file_remove(site_file(pool, site, LOCAL_HUB_FILE), err))
        return false;
    return install_certificates(pool, site, invitation, has_new_key, err) &&
           secret_write(site_file(pool, site, HUB_LINK_FILE), link, err) && logins_write(site, err);
}

bool link_join_local(arena *pool, const struct bus_site *site, const char *hub, GError **err)
{
    const struct card *card = site_renew_card(pool, site, err);
    const struct invitation *invitation = card ? hub_admit(pool, hub, card, err) : NULL;
    bool has_new_key = false;

    return invitation && link_join(pool, site, invitation, &has_new_key, err) &&
           secret_write(local_site_file(pool, hub, site->name), absolute(pool, site->logins), err) &&
           secret_write(site_file(pool, site, LOCAL_HUB_FILE), absolute(pool, hub), err);
}

bool link_remove(arena *pool, const struct bus_site *site, GError **err)
{
    return file_remove(site_file(pool, site, HUB_LINK_FILE), err) && logins_write(site, err) &&
           file_remove(site_file(pool, site, LOCAL_HUB_FILE), err) &&
           file_remove(site_file(pool, site, LINK_CERTIFICATE_FILE), err) &&
           file_remove(site_file(pool, site, HUB_CERTIFICATE_FILE), err);
}

bool link_renew_local(arena *pool, const char *hub, const struct invitation *invitation, bool *is_local, GError **err)
{
    const struct bus_site site = {invitation->site,
                                  .logins = read_folder_name(pool, local_site_file(pool, hub, invitation->site))};
    bool has_new_key = false;

    *is_local = site.logins && g_strcmp0(link_local_hub(pool, &site), absolute(pool, hub)) == 0;
    return !*is_local || install_certificates(pool, &site, invitation, &has_new_key, err);
}

bool link_is_rotating(arena *pool, const struct bus_site *site)
{
    const char *hub = link_local_hub(pool, site);

    return hub && hub_has_old_key(pool, hub, site->name);
}

bool link_begin_rotation(arena *pool, const struct bus_site *site, GError **err)
{
    const char *hub = link_local_hub(pool, site);
    const char *next = site_file(pool, site, NEXT_LINK_KEY_FILE);

    if (link_is_rotating(pool, site) && !site_has_file(pool, site, NEXT_LINK_KEY_FILE))
        return true;
    if (!card_load(pool, site_card_path(pool, site), err) || !openssl_create_key(pool, next, err))
        return false;
    if (site_has_file(pool, site, HUB_LINK_FILE))
        return hub ? link_join_local(pool, site, hub, err) : site_renew_card(pool, site, err) != NULL;
    if (rename(next, site_file(pool, site, LINK_KEY_FILE)) < 0)
        return error_set_errno(err, "cannot rename %s", next);
    return site_renew_card(pool, site, err);
}

bool link_finish_rotation(arena *pool, const struct bus_site *site, GError **err)
{
    return !link_is_rotating(pool, site) || hub_expel_old_key(pool, link_local_hub(pool, site), site->name, err);
}

const char *link_awaits(arena *pool, const struct bus_site *site)
{
    if (!site_has_file(pool, site, NEXT_LINK_KEY_FILE))
        return NULL;
    return arena_printf(pool, "The link has a new key waiting: have the hub admit %s again, and join its invitation",
                        site_card_path(pool, site));
}
