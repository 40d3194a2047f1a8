/* NodeName lines. */
#include "common/conf/node.h"

#include <string.h>

#include "common/base/each.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"
#include "common/text/size.h"

/* NAME[:TYPE][:COUNT] */
static bool parse_one_gres(const char *text, struct gres_conf *gres, arena *pool, GError **err)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    size_t count = g_strv_length(parts);

    gres->count = 1;
    if (count > 1 && size_parse_count(parts[count - 1], &gres->count, NULL))
        count--;
    if (count > 2 || g_strv_contains((const char *const *)parts, "") || (count == 2 && *parts[1] == '-'))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not NAME[:TYPE][:COUNT]", text);
    gres->name = arena_strdup(pool, parts[0]);
    gres->type = count == 2 ? arena_strdup(pool, parts[1]) : NULL;
    return true;
}

SETTING_PARSER(parse_gres)
{
    g_autoptr(GPtrArray) written = list_split(text);
    struct gres_conf *items = ARENA_NEW(pool, struct gres_conf, written->len);
    size_t count = 0;
    bool skipped = false;

    EACH_ITEM (const char, item, written) {
        if (strstr(item, ":no_consume"))
            skipped = true;
        else if (!parse_one_gres(item, &items[count++], pool, err))
            return false;
    }
    *(struct gres_list *)field = (struct gres_list){count > 0 ? arena_strdup(pool, text) : NULL, items, count};
    for (size_t i = 0; i < count; i++)
        if (list_contains_any_case("mps,shard", items[i].name))
            return error_set(err, ERR__DISABLED, "%s cannot be honoured: remove it: jobs get whole GPUs",
                             items[i].name);
    return !skipped || error_set(err, ERR__DISABLED, "no_consume cannot be honoured: make it one of the Features");
}

SETTING_FORMATTER(format_gres)
{
    return setting_text.format(row, &((const struct gres_list *)field)->text);
}

static const struct setting_type gres_type = {parse_gres, format_gres};

static const struct setting_word states[] = {
    {"UNKNOWN", NODE_CONF_UNKNOWN}, {"IDLE", NODE_CONF_UNKNOWN},
    {"DOWN", NODE_CONF_DOWN},       {"DRAIN", NODE_CONF_DRAIN},
    {"FAIL", NODE_CONF_DRAIN},      {"FAILING", NODE_CONF_DRAIN},
    {"FUTURE", NODE_CONF_FUTURE},   {0},
};

#define FIELD(member) offsetof(struct node_conf, member)

const struct setting node_settings[] = {
    {"NodeName", &setting_text, FIELD(name), .help = "A host list, or `DEFAULT`"},
    {"NodeHostname", &setting_text, FIELD(hostname), .help = "What their hosts call themselves, if that differs"},
    {"NodeAddr", &setting_text, FIELD(address), .help = "Their addresses, if those differ"},
    {"CPUs", &setting_positive, FIELD(cpus), .alias = "Procs",
     .help = "Threads, cores or sockets; any other count means threads"},
    {"Boards", &setting_positive, FIELD(boards), "1", .help = "Boards in a node"},
    {"Sockets", &setting_positive, FIELD(sockets), .help = "On all boards together"},
    {"SocketsPerBoard", &setting_positive, FIELD(sockets_per_board), .help = "In place of `Sockets`"},
    {"CoresPerSocket", &setting_positive, FIELD(cores_per_socket), "1", .help = "Cores in a socket"},
    {"ThreadsPerCore", &setting_positive, FIELD(threads_per_core), "1", .help = "Threads in a core"},
    {"RealMemory", &setting_megabytes, FIELD(memory), "1", .help = "Its memory, in megabytes"},
    {"MemSpecLimit", &setting_megabytes, FIELD(system_memory), .help = "The part of that which is kept from jobs"},
    {"TmpDisk", &setting_megabytes, FIELD(tmp_disk), .help = "Megabytes in `TmpFS`"},
    {"Weight", &setting_limit, FIELD(weight), "1", .help = "Lighter nodes are used first"},
    {"Features", &setting_text, FIELD(features), .alias = "Feature", .help = "For `--constraint`"},
    {"Gres", &gres_type, FIELD(gres), .help = "Generic resources, such as `gpu:a100:4`"},
    {"State", &setting_choice, FIELD(state), "UNKNOWN", states, .help = "Takes effect when it changes"},
    {"Reason", &setting_text, FIELD(reason), .help = "Why it is down or drained"},
    {0},
};

const struct setting frontend_settings[] = {{0}};

static bool complete_layout(struct node_conf *node, GError **err)
{
    const double per_socket = (double)node->cores_per_socket * node->threads_per_core;
    double sockets = node->sockets_per_board > 0 ? (double)node->boards * node->sockets_per_board : node->sockets;

    if (sockets == 0)
        sockets = MAX(node->boards, (uint32_t)(node->cpus / per_socket));
    if (sockets * per_socket > NODE_MAX_CPUS)
        return error_set(err, ERR__TOO_LARGE, "a node may have at most %d CPUs", NODE_MAX_CPUS);
    node->sockets = (uint32_t)sockets;
    node->sockets_per_board = MAX(1, node->sockets / node->boards);

    /* A CPU is a thread, a core or a socket, whichever the count says. Any other count gives way to the layout. */
    const uint32_t cores = node->sockets * node->cores_per_socket;
    if (node->cpus != cores && node->cpus != node->sockets)
        node->cpus = cores * node->threads_per_core;
    return true;
}

/* One value for each of names: those that the key lists, or else the names themselves. */
static GPtrArray *expand_beside(const char *key, const char *hostlist, GPtrArray *names, GError **err)
{
    g_autoptr(GPtrArray) values = hostlist ? hostlist_expand(hostlist, err) : g_ptr_array_ref(names);

    if (!values)
        return NULL;
    if (values->len != 1 && values->len < names->len) {
        error_set(err, ERR__BAD_INPUT, "%s lists %u hosts for %u nodes", key, values->len, names->len);
        return NULL;
    }
    return g_steal_pointer(&values);
}

static const char *value_at(const GPtrArray *values, size_t index, arena *pool)
{
    return arena_strdup(pool, values->pdata[values->len == 1 ? 0 : index]);
}

static bool check_name(const char *name, GError **err)
{
    const bool plain = !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")];

    return (plain && g_ascii_isalnum(*name) && g_ascii_strcasecmp(name, "ALL") != 0) ||
           error_set(err, ERR__BAD_INPUT, "\"%s\" cannot be the name of a node", name);
}

bool node_conf_expand(struct node_conf line, arena *pool, GPtrArray *nodes, GError **err)
{
    g_autoptr(GPtrArray) names = hostlist_expand(line.name, err);
    g_autoptr(GPtrArray) hostnames = names ? expand_beside("NodeHostname", line.hostname, names, err) : NULL;
    g_autoptr(GPtrArray) addresses =
        hostnames ? expand_beside("NodeAddr", line.address ? line.address : line.hostname, names, err) : NULL;

    if (!addresses || !complete_layout(&line, err))
        return false;
    if (line.system_memory > 0 && line.system_memory >= line.memory)
        return error_set(err, ERR__BAD_INPUT, "MemSpecLimit leaves jobs nothing of RealMemory");
    if (nodes->len + names->len > HOSTLIST_MAX_NAMES)
        return error_set(err, ERR__TOO_LARGE, "a cluster may have at most %d nodes", HOSTLIST_MAX_NAMES);
    for (size_t at = 0; at < names->len; at++) {
        struct node_conf *node = arena_copy(pool, &line, sizeof line);

        node->name = value_at(names, at, pool);
        node->hostname = value_at(hostnames, at, pool);
        node->address = value_at(addresses, at, pool);
        if (!check_name(node->name, err))
            return false;
        g_ptr_array_add(nodes, node);
    }
    return true;
}
