/* Makes a hub's certificates with openssl. */
#include "cli/site_setup/hub_keys.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/site_setup/hub.h"
#include "cli/site_setup/openssl.h"
#include "cli/site_setup/site.h"
#include "common/auth/secret.h"

#define CERTIFICATE_DAYS "7300"
#define SERVER_FILE "server.pem"     /* what the server shows, after a line that names its host */
#define ACCEPTED_FILE "accepted.pem" /* during a rotation: the hub's certificates, old and new */
#define BRIDGE_FILE "bridge.pem"     /* likewise: each key as the one before it certified it, newest first */
#define NEXT_KEY_FILE "hub-next.key"

/* With no configuration, so that the host's adds no extensions. */
#define NEW_CERTIFICATE "req", "-x509", "-config", "/dev/null", "-days", CERTIFICATE_DAYS
#define AUTHORITY "-addext", "basicConstraints=critical,CA:TRUE"
#define ISSUED_BY_HUB(pool, folder) \
    "-CA", hub_file(pool, folder, HUB_CERTIFICATE_FILE), "-CAkey", hub_file(pool, folder, HUB_KEY_FILE)

const char *hub_file(arena *pool, const char *folder, const char *name)
{
    return arena_adopt(pool, g_canonicalize_filename(arena_printf(pool, "%s/%s", folder, name), NULL));
}

/* Empty if there is no such file. */
static const char *read_or_empty(arena *pool, const char *folder, const char *name)
{
    char *text = NULL;

    return g_file_get_contents(hub_file(pool, folder, name), &text, NULL, NULL) ? arena_adopt(pool, text) : "";
}

/* Each key has a name of its own, by which a chain tells them apart. */
static const char *new_subject(arena *pool)
{
    return arena_printf(pool, "/CN=Skerry hub %s", (char *)arena_adopt(pool, g_uuid_string_random()));
}

static const char *certify_itself(arena *pool, const char *key, const char *subject, GError **err)
{
    return openssl_output(pool, (const char *[]){NEW_CERTIFICATE, AUTHORITY, "-key", key, "-subj", subject, NULL}, err);
}

static const char *host_line(arena *pool, const char *host)
{
    return arena_printf(pool, "subjectAltName=%s:%s\n", g_hostname_is_ip_address(host) ? "IP" : "DNS", host);
}

static bool certify_server(arena *pool, const char *folder, const char *host, GError **err)
{
    const char *name = g_strchomp(arena_strdup(pool, host_line(pool, host)));
    const char *const arguments[] = {NEW_CERTIFICATE,
                                     ISSUED_BY_HUB(pool, folder),
                                     "-key",
                                     hub_file(pool, folder, HUB_KEY_FILE),
                                     "-subj",
                                     "/CN=Skerry hub server",
                                     "-addext",
                                     name,
                                     NULL};
    const char *pem = openssl_output(pool, arguments, err);

    return pem &&
           secret_write(hub_file(pool, folder, SERVER_FILE),
                        arena_printf(pool, "%s\n%s%s", name, pem, read_or_empty(pool, folder, BRIDGE_FILE)), err);
}

static bool make_authority(arena *pool, const char *folder, GError **err)
{
    const char *key = hub_file(pool, folder, HUB_KEY_FILE);
    const char *pem = openssl_create_key(pool, key, err) ? certify_itself(pool, key, new_subject(pool), err) : NULL;

    return pem && secret_write(hub_file(pool, folder, HUB_CERTIFICATE_FILE), pem, err);
}

bool hub_keys_init(arena *pool, const char *folder, const char *host, GError **err)
{
    if (!*read_or_empty(pool, folder, HUB_KEY_FILE) || !*read_or_empty(pool, folder, HUB_CERTIFICATE_FILE))
        return make_authority(pool, folder, err) && certify_server(pool, folder, host, err);
    return g_str_has_prefix(read_or_empty(pool, folder, SERVER_FILE), host_line(pool, host)) ||
           certify_server(pool, folder, host, err);
}

const char *hub_keys_conf(arena *pool, const char *folder)
{
    const char *accepted = *read_or_empty(pool, folder, ACCEPTED_FILE) ? ACCEPTED_FILE : HUB_CERTIFICATE_FILE;

    return arena_printf(pool, "tls {cert_file: %s, key_file: %s, ca_file: %s, verify_and_map: true, timeout: 10}",
                        logins_quote(pool, hub_file(pool, folder, SERVER_FILE)),
                        logins_quote(pool, hub_file(pool, folder, HUB_KEY_FILE)),
                        logins_quote(pool, hub_file(pool, folder, accepted)));
}

const char *hub_keys_certificate(arena *pool, const char *folder, GError **err)
{
    return openssl_read_pem(pool, hub_file(pool, folder, HUB_CERTIFICATE_FILE), err);
}

const char *hub_keys_certify(arena *pool, const char *folder, const char *subject, const char *key, GError **err)
{
    const char *path = hub_file(pool, folder, "applicant.pub");
    const char *const arguments[] = {
        "x509",           "-new", "-force_pubkey", path, "-subj", subject, ISSUED_BY_HUB(pool, folder), "-days",
        CERTIFICATE_DAYS, NULL};
    const char *certificate =
        openssl_write_pem(path, "PUBLIC KEY", key, err) ? openssl_run(pool, arguments, err) : NULL;

    unlink(path);
    return certificate;
}

static bool prepend(arena *pool, const char *folder, const char *name, const char *text, GError **err)
{
    return secret_write(hub_file(pool, folder, name),
                        arena_printf(pool, "%s%s", text, read_or_empty(pool, folder, name)), err);
}

/* All that openssl must do with the old key comes before the first change. */
bool hub_keys_begin_rotation(arena *pool, const char *folder, const char *host, GError **err)
{
    const char *next = hub_file(pool, folder, NEXT_KEY_FILE);
    const char *subject = new_subject(pool);
    const char *const vouch[] = {NEW_CERTIFICATE, AUTHORITY, ISSUED_BY_HUB(pool, folder), "-key", next, "-subj",
                                 subject,         NULL};
    const char *own = openssl_create_key(pool, next, err) ? certify_itself(pool, next, subject, err) : NULL;
    const char *bridge = own ? openssl_output(pool, vouch, err) : NULL;
    const char *old =
        *read_or_empty(pool, folder, ACCEPTED_FILE) ? "" : read_or_empty(pool, folder, HUB_CERTIFICATE_FILE);

    if (!bridge || !prepend(pool, folder, ACCEPTED_FILE, arena_printf(pool, "%s%s", own, old), err) ||
        !prepend(pool, folder, BRIDGE_FILE, bridge, err) ||
        !secret_write(hub_file(pool, folder, HUB_CERTIFICATE_FILE), own, err))
        return false;
    if (rename(next, hub_file(pool, folder, HUB_KEY_FILE)) < 0)
        return error_set_errno(err, "cannot rename %s", next);
    return certify_server(pool, folder, host, err);
}

bool hub_keys_finish_rotation(arena *pool, const char *folder, const char *host, GError **err)
{
    if (!*read_or_empty(pool, folder, ACCEPTED_FILE))
        return error_set(err, ERR__NOT_FOUND, "cannot finish: no rotation has begun in %s", folder);
    return file_remove(hub_file(pool, folder, BRIDGE_FILE), err) && certify_server(pool, folder, host, err) &&
           file_remove(hub_file(pool, folder, ACCEPTED_FILE), err);
}
