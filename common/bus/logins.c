/* Writes the files that nats-server and the daemons log in with. */
#include "common/bus/logins.h"

#include "common/auth/secret.h"
#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/bus/subject.h"
#include "common/text/list.h"

static char *login_path(const char *folder, enum role role)
{
    return g_strdup_printf("%s/%s.login", folder, role_name(role));
}

char *logins_read(const char *folder, enum role role, GError **err)
{
    g_autofree char *path = login_path(folder, role);
    return secret_read(path, err);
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

static bool append_accounts(GString *conf, const struct bus_site *site, GError **err)
{
    g_autofree char *token = subject_token(site->name);
    g_autoptr(GString) home = g_string_new(NULL);
    g_autoptr(GString) border = g_string_new(NULL);

    for (enum role role = 0; role < ROLE_EVERYONE; role++) {
        g_autofree char *path = login_path(site->logins, role);
        g_autofree char *password = secret_create(path, err) ? secret_read(path, err) : NULL;
        if (!password)
            return false;
        append_login(home, token, role, "", password);
        if (role != ROLE_NODED)
            append_login(border, token, role, BORDER_SUFFIX, password);
    }
    g_string_append_printf(conf, "accounts {\n  HOME {users: [\n%s  ]}\n  BORDER {users: [\n%s  ]}\n}\n", home->str,
                           border->str);
    return true;
}

static bool append_routes(GString *conf, arena *pool, const struct bus_site *site, const GPtrArray *hosts,
                          const char *own, GError **err)
{
    const char *path = arena_printf(pool, "%s/route.login", site->logins);
    g_autofree char *password = secret_create(path, err) ? secret_read(path, err) : NULL;
    if (!password)
        return false;

    g_autofree char *escaped = g_uri_escape_string(password, NULL, false);
    g_string_append_printf(conf,
                           "server_name: %s\ncluster {\n  name: %s\n  host: %s\n  port: %u\n  no_advertise: true\n"
                           "  authorization {user: route, password: \"%s\"}\n  routes: [\n",
                           logins_quote(pool, arena_printf(pool, "%s-%s", site->name, own)),
                           logins_quote(pool, site->name), logins_quote(pool, own), site->route_port, password);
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
    g_string_append_printf(conf, "host: %s\nport: %u\n", logins_quote(pool, own), site->port);
    if (has_link)
        g_string_append(conf, "include \"" HUB_LINK_FILE "\"\n");
    return (is_alone || append_routes(conf, pool, site, hosts, own, err)) && append_accounts(conf, site, err) &&
           secret_write(arena_printf(pool, "%s/%s.conf", site->logins, name), conf->str, err);
}

bool logins_write(const struct bus_site *site, GError **err)
{
    g_autoptr(GPtrArray) hosts = list_split(site->host);

    if (g_mkdir_with_parents(site->logins, 0755) < 0)
        return error_set_errno(err, "cannot make the folder %s", site->logins);
    EACH_ITEM (const char, host, hosts)
        if (!write_server_conf(site, hosts, host, err))
            return false;
    return hosts->len > 0 || error_set(err, ERR__BAD_INPUT, "BusHost is empty");
}
