/* Makes and replaces the keys and certificates of a site's bus. */
#include "cli/site_setup/authority.h"

#include <stdio.h>
#include <string.h>

#include "cli/site_setup/openssl.h"
#include "cli/site_setup/site.h"
#include "common/auth/secret.h"
#include "common/base/each.h"
#include "common/text/lines.h"
#include "common/text/list.h"

#define AUTHORITY_KEY_FILE "authority.key"
#define NEXT_KEY_FILE "authority-next.key"
#define AUTHORITY_DAYS "7300"
#define SERVER_DAYS "3650"
#define KEY_START "-----BEGIN PRIVATE KEY-----"
#define CERTIFICATE_START "-----BEGIN CERTIFICATE-----"

/* With no configuration, so that the host's adds no extensions. */
#define NEW_CERTIFICATE "req", "-x509", "-config", "/dev/null"
#define NEW_KEY "-newkey", "ed25519", "-noenc", "-keyout", "-"

enum {
    MAX_KEY_FILE_BYTES = 64 << 10
};

struct key_file {
    const char *heading;
    const char *key;
    const char *certificate;
};

static bool read_key_file(arena *pool, const char *path, struct key_file *file, GError **err)
{
    g_autofree char *text = lines_read_file(path, MAX_KEY_FILE_BYTES, err);
    const char *key = text ? strstr(text, KEY_START) : NULL;
    const char *certificate = key ? strstr(key, CERTIFICATE_START) : NULL;

    if (!certificate)
        return text && error_set(err, ERR__BAD_INPUT, "%s does not hold a key and then its certificate", path);
    file->heading = g_strchomp(arena_printf(pool, "%.*s", (int)(key - text), text));
    file->key = arena_printf(pool, "%.*s", (int)(certificate - key), key);
    file->certificate = arena_strdup(pool, certificate);
    return true;
}

/* Each has a name of its own, by which those who trust two tell them apart. */
static bool make_authority(arena *pool, const char *path, GError **err)
{
    g_autofree char *id = g_uuid_string_random();
    const char *const arguments[] = {NEW_CERTIFICATE,
                                     NEW_KEY,
                                     "-subj",
                                     arena_printf(pool, "/CN=Skerry site %s", id),
                                     "-days",
                                     AUTHORITY_DAYS,
                                     "-addext",
                                     "basicConstraints=critical,CA:TRUE,pathlen:0",
                                     "-addext",
                                     "keyUsage=critical,keyCertSign",
                                     NULL};
    const char *pem = openssl_output(pool, arguments, err);

    return pem && secret_write(path, pem, err);
}

static bool publish_authorities(arena *pool, const struct bus_site *site, GError **err)
{
    struct key_file present = {0};
    struct key_file next = {.certificate = ""};

    return read_key_file(pool, site_file(pool, site, AUTHORITY_KEY_FILE), &present, err) &&
           (!authority_is_rotating(pool, site) ||
            read_key_file(pool, site_file(pool, site, NEXT_KEY_FILE), &next, err)) &&
           file_write_public(site_file(pool, site, AUTHORITY_FILE),
                             arena_printf(pool, "%s%s", present.certificate, next.certificate), err);
}

/* A server checks another's certificate for the host that it dialled. */
static const char *server_names(arena *pool, const struct bus_site *site)
{
    g_autoptr(GPtrArray) hosts = list_split(site->host);
    GString *names = g_string_new("subjectAltName=DNS:" BUS_SERVER_NAME);

    if (hosts->len > 1)
        EACH_ITEM (const char, host, hosts)
            g_string_append_printf(names, ",%s:%s", g_hostname_is_ip_address(host) ? "IP" : "DNS", host);
    return arena_adopt(pool, g_string_free(names, false));
}

/* The names are the file's heading too, where they are easily compared. */
static bool certify_servers(arena *pool, const struct bus_site *site, const char *issuer, bool keeps_key, GError **err)
{
    const char *path = site_file(pool, site, SERVER_KEY_FILE);
    const char *names = server_names(pool, site);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    struct key_file earlier = {.key = ""};

    if (keeps_key && !read_key_file(pool, path, &earlier, err))
        return false;
    g_strv_builder_add_many(builder, NEW_CERTIFICATE, "-subj", "/CN=" BUS_SERVER_NAME, "-days", SERVER_DAYS, "-addext",
                            names, "-CA", site_file(pool, site, issuer), NULL);
    g_strv_builder_addv(builder, keeps_key ? (const char *[]){"-key", path, NULL} : (const char *[]){NEW_KEY, NULL});
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    const char *pem = openssl_output(pool, (const char **)arguments, err);
    return pem && secret_write(path, arena_printf(pool, "%s\n%s%s", names, earlier.key, pem), err);
}

static bool is_certified(arena *pool, const struct bus_site *site)
{
    const char *path = site_file(pool, site, SERVER_KEY_FILE);
    const char *const verify[] = {"verify", "-trusted", site_file(pool, site, AUTHORITY_FILE), path, NULL};
    struct key_file file = {0};

    return read_key_file(pool, path, &file, NULL) && g_str_equal(file.heading, server_names(pool, site)) &&
           openssl_output(pool, verify, NULL);
}

bool authority_check_key(arena *pool, const struct bus_site *site, GError **err)
{
    if (site_has_file(pool, site, AUTHORITY_KEY_FILE))
        return true;
    return error_set(
        err, ERR__NOT_FOUND, "%s does not exist: %s", site_file(pool, site, AUTHORITY_KEY_FILE),
        site_has_file(pool, site, AUTHORITY_FILE)
            ? "run this on the host that has it, or, if it is lost, \"skerry site init\" after removing " AUTHORITY_FILE
            : "run \"skerry site init\"");
}

/* A folder with an authority's certificate but not its key is a copy, and a second authority would split the site. */
bool authority_init(arena *pool, const struct bus_site *site, GError **err)
{
    if (g_mkdir_with_parents(site->logins, 0755) < 0)
        return error_set_errno(err, "cannot make the folder %s", site->logins);
    if (!site_has_file(pool, site, AUTHORITY_KEY_FILE) && !site_has_file(pool, site, AUTHORITY_FILE) &&
        !make_authority(pool, site_file(pool, site, AUTHORITY_KEY_FILE), err))
        return false;
    if (site_has_file(pool, site, AUTHORITY_KEY_FILE) && !publish_authorities(pool, site, err))
        return false;
    return is_certified(pool, site) ||
           (authority_check_key(pool, site, err) && certify_servers(pool, site, AUTHORITY_KEY_FILE, false, err));
}

bool authority_renew_certificate(arena *pool, const struct bus_site *site, GError **err)
{
    return authority_check_key(pool, site, err) && certify_servers(pool, site, AUTHORITY_KEY_FILE, true, err);
}

bool authority_is_rotating(arena *pool, const struct bus_site *site)
{
    return site_has_file(pool, site, NEXT_KEY_FILE);
}

bool authority_begin_rotation(arena *pool, const struct bus_site *site, GError **err)
{
    return authority_check_key(pool, site, err) &&
           (authority_is_rotating(pool, site) || make_authority(pool, site_file(pool, site, NEXT_KEY_FILE), err)) &&
           publish_authorities(pool, site, err);
}

bool authority_finish_rotation(arena *pool, const struct bus_site *site, GError **err)
{
    const char *next = site_file(pool, site, NEXT_KEY_FILE);

    if (!certify_servers(pool, site, NEXT_KEY_FILE, false, err))
        return false;
    if (rename(next, site_file(pool, site, AUTHORITY_KEY_FILE)) < 0)
        return error_set_errno(err, "cannot rename %s", next);
    return publish_authorities(pool, site, err);
}
