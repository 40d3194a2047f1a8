/* skerry-noded: the daemon on each compute node. */
#include <stdio.h>

#include "common/base/each.h"
#include "noded/agent/agent.h"
#include "noded/agent/nodes.h"

static struct agent_options agent_options;
static struct configless_options configless;
static gboolean wants_check;

/* Like --help, it ends the program, and needs no configuration. */
static gboolean describe_host(const char *option G_GNUC_UNUSED, const char *value G_GNUC_UNUSED,
                              void *data G_GNUC_UNUSED, GError **err)
{
    char *line = nodes_describe_host(err);
    if (!line)
        return false;
    puts(line);
    g_free(line);
    exit(EXIT_SUCCESS);
}

static void *check(const struct conf *conf, GError **err)
{
    struct machine *machine = machine_load(conf, err);
    if (!machine)
        return NULL;
    EACH_ITEM (const char, limit, machine->unenforced)
        puts(limit);
    machine_free(machine);
    exit(EXIT_SUCCESS);
}

static bool fetch_conf(char **path, GError **err)
{
    const struct server_options *servers = &configless.servers;
    if (!servers->list && (servers->auth_info || servers->slurm_user || configless.cluster || configless.cache))
        return error_set(err, ERR__BAD_INPUT,
                         "--cluster, --conf-cache, --authinfo and --slurm-user need --conf-server");
    if (!servers->list)
        return true;
    if (*path)
        return error_set(err, ERR__BAD_INPUT, "give -f or --conf-server, not both");
    if (geteuid() != 0)
        return error_set(err, ERR__DENIED, "--conf-server needs root, who alone may have the nodes' login");
    configless.must_fetch = wants_check;
    if (!(agent_options.configless = configless_open(&configless, agent_options.node_name, agent_test_conf, err)))
        return false;
    *path = g_strdup(configless_cache(agent_options.configless)->conf);
    return true;
}

static void *start(const struct daemon *daemon, GError **err)
{
    return wants_check ? check(daemon->conf, err) : agent_start(daemon, agent_options, err);
}

int main(int argc, char **argv)
{
    const GOptionEntry options[] = {
        {"node", 'N', 0, G_OPTION_ARG_STRING, &agent_options.node_name, "Serve this node, whatever the host's name",
         "NAME"},
        {"conf-server", 0, 0, G_OPTION_ARG_STRING, &configless.servers.list,
         "Fetch the login and the configuration from one of these fedds", "HOST[:PORT],..."},
        {"cluster", 0, 0, G_OPTION_ARG_STRING, &configless.cluster,
         "With --conf-server: this cluster, if several have such a node", "NAME"},
        {"conf-cache", 0, 0, G_OPTION_ARG_FILENAME, &configless.cache,
         "With --conf-server: keep the copy here, not in " CONFIGLESS_CACHE, "DIR"},
        {"authinfo", 0, 0, G_OPTION_ARG_STRING, &configless.servers.auth_info,
         "With --conf-server: AuthInfo, if munged is not at its usual socket", "socket=PATH"},
        {"slurm-user", 0, 0, G_OPTION_ARG_STRING, &configless.servers.slurm_user,
         "With --conf-server: SlurmUser, if it is neither root nor slurm", "NAME"},
        {"pretend", 0, 0, G_OPTION_ARG_NONE, &agent_options.pretends,
         "With EmulateNodes=YES: report jobs as completed without running them"},
        {"describe", 'C', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, describe_host,
         "Print this host's NodeName line"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &wants_check,
         "With -D: print the limits that cannot be enforced here, and exit"},
        {0},
    };
    return daemon_main(argc, argv,
                       &(struct daemon_program){
                           .name = "skerry-noded",
                           .summary = "Runs the steps of jobs on a compute node.",
                           .options = options,
                           .keeps_root = true,
                           .prepare_conf = fetch_conf,
                           .start = start,
                           .reload = agent_reload,
                           .stop = agent_stop,
                           .finish = agent_finish,
                       });
}
