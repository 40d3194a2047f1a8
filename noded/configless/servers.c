#include "noded/configless/servers.h"

#include <pwd.h>
#include <string.h>

#include "common/client/client.h"
#include "common/conf/reader.h"
#include "common/text/list.h"
#include "common/text/number.h"

#define PACKAGED_USER "slurm"

struct server {
    const char *name;     /* as it was given */
    const char *settings; /* the lines of a slurm.conf that lead there */
};

struct servers {
    struct server *items;
    size_t count;
    size_t first;
    const char *users[2]; /* who may be SlurmUser; the second may be NULL */
    arena *pool;
};

static void append_setting(GString *text, const char *key, const char *value)
{
    if (value)
        reader_append_line(text, &(struct conf_line){.pairs = &(struct conf_pair){key, value}, .count = 1});
}

/* An IPv6 address is in brackets if a port follows. */
static bool parse_server(struct server *server, const char *auth_info, arena *pool, GError **err)
{
    g_autofree char *copy = g_strdup(server->name);
    char *host = copy;
    char *port = strrchr(host, ':');
    uint32_t number = 0;

    if (port && (port == strchr(host, ':') || port[-1] == ']'))
        *port++ = '\0';
    else
        port = NULL;
    if (*host == '[' && g_str_has_suffix(host, "]"))
        *strrchr(++host, ']') = '\0';
    if (!*host || (port && !number_parse_u32(port, 1, UINT16_MAX, &number, NULL)))
        return error_set(err, ERR__BAD_INPUT, "--conf-server: \"%s\" is not HOST or HOST:PORT", server->name);

    GString *text = g_string_new("ClusterName=unknown\n");
    append_setting(text, "FeddHost", host);
    append_setting(text, "FeddPort", port);
    append_setting(text, "AuthInfo", auth_info);
    server->settings = arena_adopt(pool, g_string_free(text, false));
    return true;
}

static bool parse_options(struct servers *servers, const struct server_options *options, GError **err)
{
    const char **names = list_split_in(servers->pool, options->list, &servers->count);

    if (servers->count == 0)
        return error_set(err, ERR__BAD_INPUT, "--conf-server names no host");
    servers->items = ARENA_NEW(servers->pool, struct server, servers->count);
    for (size_t i = 0; i < servers->count; i++) {
        servers->items[i].name = names[i];
        if (!parse_server(&servers->items[i], options->auth_info, servers->pool, err))
            return false;
    }
    servers->users[0] = options->slurm_user ? options->slurm_user : "root";
    servers->users[1] = options->slurm_user || !getpwnam(PACKAGED_USER) ? NULL : PACKAGED_USER;
    return true;
}

struct servers *servers_new(const struct server_options *options, GError **err)
{
    struct servers *servers = g_new0(struct servers, 1);

    servers->pool = arena_new();
    if (!parse_options(servers, options, err))
        g_clear_pointer(&servers, servers_free);
    return servers;
}

void servers_free(struct servers *servers)
{
    arena_free(servers->pool);
    g_free(servers);
}

static client *log_in(const struct server *server, const char *user, arena *pool, const ConfFiles **login, GError **err)
{
    g_autoptr(GString) text = g_string_new(server->settings);

    append_setting(text, "SlurmUser", user);
    g_autoptr(client) link = client_open_text(text->str, err);
    if (!link)
        return NULL;
    client_set_timeout(link, 0);
    *login = client_call(link, pool, (struct call){VERB__NODE_LOGIN}, err);
    return *login ? g_steal_pointer(&link) : NULL;
}

static bool try_server(struct servers *servers, const struct server *server, server_visitor *visit, void *context,
                       GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const char **users = servers->users;
    const ConfFiles *login = NULL;
    const char *user = users[0];
    g_autoptr(client) link = log_in(server, user, pool, &login, err);

    if (!link && error_code(*err) == ERR__CREDENTIAL && users[1]) {
        g_clear_error(err);
        link = log_in(server, user = users[1], pool, &login, err);
    }
    if (!link && error_code(*err) == ERR__CREDENTIAL)
        return error_prefix(err, "%s did not prove that it has this munge key and runs as %s%s%s (see --slurm-user)",
                            server->name, users[0], users[1] ? " or " : "", users[1] ? users[1] : "");
    if (!link)
        return false;
    users[0] = user;
    users[1] = NULL;
    return visit(context, link, login, err);
}

bool servers_try(struct servers *servers, server_visitor *visit, void *context, GError **err)
{
    g_autoptr(GString) causes = g_string_new(NULL);

    for (size_t tries = 0; tries < servers->count; tries++, servers->first = (servers->first + 1) % servers->count) {
        g_autoptr(GError) failure = NULL;

        if (try_server(servers, &servers->items[servers->first], visit, context, &failure))
            return true;
        if (!strstr(causes->str, failure->message))
            g_string_append_printf(causes, "%s%s", causes->len ? "; " : "", failure->message);
    }
    return error_set(err, ERR__UNREACHABLE, "%s", causes->str);
}
