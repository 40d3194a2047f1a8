/* Writes the files that nats-server and the daemons log in with. */
#include "common/bus/logins.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/auth/secret.h"
#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/bus/subject.h"
#include "common/text/lines.h"
#include "common/text/list.h"

#define ROUTE_LOGIN_FILE "route.login"

enum {
    MAX_AUTHORITIES_BYTES = 16 << 10,
    HANDSHAKE_SECONDS = 10,
};

static char *login_path(const char *folder, enum role role)
{
    return g_strdup_printf("%s/%s.login", folder, role_name(role));
}

static const char *old_login_path(arena *pool, const char *folder, enum role role)
{
    return arena_printf(pool, "%s/%s" OLD_SUFFIX ".login", folder, role_name(role));
}

static bool check_made(const char *path, GError **err)
{
    return access(path, F_OK) == 0 || errno != ENOENT ||
           error_set(err, ERR__NOT_FOUND,
                     "%s does not exist: run \"skerry site init\" on the bus's host, and copy the file from there",
                     path);
}

char *logins_read(const char *folder, enum role role, GError **err)
{
    g_autofree char *path = login_path(folder, role);
    return check_made(path, err) ? secret_read(path, err) : NULL;
}

char *logins_read_authorities(const char *folder, GError **err)
{
    g_autofree char *path = g_build_filename(folder, AUTHORITY_FILE, NULL);
    g_autofree char *text = check_made(path, err) ? lines_read_file(path, MAX_AUTHORITIES_BYTES, err) : NULL;

    if (text && !strstr(text, CERTIFICATE_END)) {
        error_set(err, ERR__BAD_INPUT, "%s holds no certificate", path);
        return NULL;
    }
    return g_steal_pointer(&text);
}

/* A subscriber that stops reading stalls its publishers until it is dropped, so a server is patient only if it has to
 * be: nats-server has the same limits for a link as for its clients, and a link's pings wait behind what it carries. */
void logins_start_conf(GString *conf, bool has_link)
{
    enum {
        PING_SECONDS = 5,
        BRIEF_DEADLINE_SECONDS = 2,
        FEW_PINGS = 2,
    };

    g_string_append_printf(conf,
                           "# Written by Skerry, which replaces it without asking.\n"
                           "max_payload: %d\n"
                           "max_pending: %d\n"
                           "write_deadline: \"%ds\"\n"
                           "ping_interval: \"%ds\"\n"
                           "ping_max: %d\n",
                           MAX_MESSAGE_BYTES + MESSAGE_HEADROOM, 32 * MAX_MESSAGE_BYTES,
                           has_link ? MAX_LINK_DELAY_SECONDS : BRIEF_DEADLINE_SECONDS, PING_SECONDS,
                           has_link ? MAX_LINK_DELAY_SECONDS / PING_SECONDS : FEW_PINGS);
}

const char *logins_quote(arena *pool, const char *text)
{
    GString *quoted = g_string_new(text);

    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "\"", "\\\"", 0);
    return arena_printf(pool, "\"%s\"", (char *)arena_adopt(pool, g_string_free(quoted, false)));
}

static void append_login(GString *users, const char *site, enum role role, const char *suffix, const char *password)
{
    const char *name = role_name(role);
    const char *recipients = role == ROLE_NODED ? role_name(ROLE_CTLD) : "*";

    g_string_append_printf(users,
                           "    {user: \"%s%s\", password: \"%s\",\n"
                           "     permissions: {publish: \"*.%s.*.*.%s.%s.*.*\", "
                           "subscribe: [\"%s.%s.>\", \"_.everyone.>\"]}}\n",
                           name, suffix, password, recipients, site, name, site, name);
}

struct accounts {
    const char *site; /* as a token of a subject */
    GString *home;
    GString *border;
};

static bool append_role(const struct accounts *accounts, enum role role, const char *suffix, const char *path,
                        GError **err)
{
    g_autofree char *password = secret_read(path, err);
    g_autofree char *border_suffix = g_strconcat(BORDER_SUFFIX, suffix, NULL);

    if (!password)
        return false;
    append_login(accounts->home, accounts->site, role, suffix, password);
    if (role != ROLE_NODED)
        append_login(accounts->border, accounts->site, role, border_suffix, password);
    return true;
}

static bool append_accounts(GString *conf, arena *pool, const struct bus_site *site, GError **err)
{
    g_autofree char *token = subject_token(site->name);
    g_autoptr(GString) home = g_string_new(NULL);
    g_autoptr(GString) border = g_string_new(NULL);
    const struct accounts accounts = {token, home, border};

    for (enum role role = 0; role < ROLE_EVERYONE; role++) {
        g_autofree char *path = login_path(site->logins, role);
        const char *old = old_login_path(pool, site->logins, role);

        if (!secret_create(path, err) || !append_role(&accounts, role, "", path, err) ||
            (g_file_test(old, G_FILE_TEST_EXISTS) && !append_role(&accounts, role, OLD_SUFFIX, old, err)))
            return false;
    }
    g_string_append_printf(conf, "accounts {\n  HOME {users: [\n%s  ]}\n  BORDER {users: [\n%s  ]}\n}\n", home->str,
                           border->str);
    return true;
}

/* On a route, each end checks the other's certificate. */
static const char *tls_block(arena *pool, const struct bus_site *site, bool for_routes)
{
    const char *key = logins_quote(pool, arena_printf(pool, "%s/" SERVER_KEY_FILE, site->logins));
    const char *authorities = logins_quote(pool, arena_printf(pool, "%s/" AUTHORITY_FILE, site->logins));

    return arena_printf(pool, "tls {cert_file: %s, key_file: %s, %stimeout: %d}\n", key, key,
                        for_routes ? arena_printf(pool, "ca_file: %s, ", authorities) : "", HANDSHAKE_SECONDS);
}

static bool append_routes(GString *conf, arena *pool, const struct bus_site *site, const GPtrArray *hosts,
                          const char *own, GError **err)
{
    const char *path = arena_printf(pool, "%s/" ROUTE_LOGIN_FILE, site->logins);
    g_autofree char *password = secret_create(path, err) ? secret_read(path, err) : NULL;
    if (!password)
        return false;

    g_autofree char *escaped = g_uri_escape_string(password, NULL, false);
    g_string_append_printf(conf,
                           "server_name: %s\ncluster {\n  name: %s\n  host: %s\n  port: %u\n  no_advertise: true\n"
                           "  authorization {user: route, password: \"%s\"}\n  %s  routes: [\n",
                           logins_quote(pool, arena_printf(pool, "%s-%s", site->name, own)),
                           logins_quote(pool, site->name), logins_quote(pool, own), site->route_port, password,
                           tls_block(pool, site, true));
    EACH_ITEM (const char, host, hosts)
        if (host != own)
            g_string_append_printf(
                conf, "    %s\n",
                logins_quote(pool, arena_printf(pool, "nats://route:%s@%s:%u", escaped, host, site->route_port)));
    g_string_append(conf, "  ]\n}\n");
    return true;
}

static bool write_server_conf(const struct bus_site *site, const GPtrArray *hosts, const char *own, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GString) conf = g_string_new(NULL);
    const bool is_alone = hosts->len == 1;
    const bool has_link = g_file_test(arena_printf(pool, "%s/" HUB_LINK_FILE, site->logins), G_FILE_TEST_EXISTS);
    const char *name = is_alone ? "nats" : arena_printf(pool, "nats-%s", own);

    logins_start_conf(conf, has_link);
    g_string_append_printf(conf, "host: %s\nport: %u\n%s", logins_quote(pool, own), site->port,
                           tls_block(pool, site, false));
    if (has_link)
        g_string_append(conf, "include \"" HUB_LINK_FILE "\"\n");
    return (is_alone || append_routes(conf, pool, site, hosts, own, err)) && append_accounts(conf, pool, site, err) &&
           secret_write(arena_printf(pool, "%s/%s.conf", site->logins, name), conf->str, err);
}

/* A folder of 0.1.0's has none. */
static bool check_has_key(const struct bus_site *site, GError **err)
{
    g_autofree char *path = g_build_filename(site->logins, SERVER_KEY_FILE, NULL);

    return check_made(path, err);
}

bool logins_write(const struct bus_site *site, GError **err)
{
    g_autoptr(GPtrArray) hosts = list_split(site->host);

    if (!check_has_key(site, err))
        return false;
    EACH_ITEM (const char, host, hosts)
        if (!write_server_conf(site, hosts, host, err))
            return false;
    return hosts->len > 0 || error_set(err, ERR__BAD_INPUT, "BusHost is empty");
}

/* Safe to repeat, wherever it was cut short. */
static bool renew_login(arena *pool, const char *folder, enum role role, GError **err)
{
    g_autofree char *path = login_path(folder, role);
    const char *old_path = old_login_path(pool, folder, role);
    g_autofree char *password = logins_read(folder, role, err);
    g_autofree char *old = secret_read(old_path, NULL);

    if (!password || (!old && !secret_write(old_path, password, err)))
        return false;
    return (old && strcmp(old, password) != 0) || secret_renew(path, err);
}

bool logins_begin_rotation(arena *pool, const struct bus_site *site, GError **err)
{
    if (!check_has_key(site, err))
        return false;
    for (enum role role = 0; role < ROLE_EVERYONE; role++) {
        g_autofree char *password = logins_read(site->logins, role, err);

        if (!password)
            return false;
    }
    for (enum role role = 0; role < ROLE_EVERYONE; role++)
        if (!renew_login(pool, site->logins, role, err))
            return false;
    return logins_write(site, err);
}

bool logins_are_rotating(arena *pool, const struct bus_site *site)
{
    for (enum role role = 0; role < ROLE_EVERYONE; role++)
        if (g_file_test(old_login_path(pool, site->logins, role), G_FILE_TEST_EXISTS))
            return true;
    return false;
}

static bool remove_login(const char *path, GError **err)
{
    return unlink(path) == 0 || errno == ENOENT || error_set_errno(err, "cannot remove %s", path);
}

bool logins_finish_rotation(arena *pool, const struct bus_site *site, GError **err)
{
    if (!remove_login(arena_printf(pool, "%s/" ROUTE_LOGIN_FILE, site->logins), err))
        return false;
    for (enum role role = 0; role < ROLE_EVERYONE; role++)
        if (!remove_login(old_login_path(pool, site->logins, role), err))
            return false;
    return logins_write(site, err);
}
