/* skerry up starts a private system, or whatever part of an existing one is not running. skerry down stops it, jobs
 * included, and keeps its data. */
#include <stdio.h>
#include <sys/stat.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/system/confs.h"
#include "cli/system/containment.h"
#include "cli/system/ready.h"
#include "cli/system/services.h"
#include "cli/system/wait.h"
#include "common/base/each.h"

struct up_options {
    bool sites;
    bool spares;
};

static const struct option_row options[] = {
    {"ha", 0, NULL, option_flag, offsetof(struct up_options, spares),
     "add a backup for each controller, fedd and dbd, and run three NATS servers"},
    {"sites", 0, NULL, option_flag, offsetof(struct up_options, sites),
     "make each cluster a site, with its own keys, bus and fedd, joined by a hub"},
    {0},
};

const struct option_syntax up_syntax = {
    .operands = "DIR [CONF...]",
    .summary = "Start a whole private system in DIR, on loopback, with a cluster for each slurm.conf.",
    .tables = {{options}},
    .epilogue = "Without CONF there are two small clusters. On an existing DIR, it starts whatever is not running.\n"
                "Then run \". DIR/env\" to use the system, and \"skerry down DIR\" to stop it.",
};

static bool write_changed_clusters(const struct system *system, GError **err)
{
    EACH_ITEM (const struct cluster, cluster, system->clusters) {
        bool changed = confs_cluster_changes(system, cluster);

        if ((changed && !confs_write_cluster(system, cluster, err)) ||
            !containment_copy_files(system, cluster, &changed, err))
            return false;
        if (changed)
            services_stop_cluster(system, cluster);
    }
    return true;
}

static bool prepare_new(struct system *system, GError **err)
{
    return (system->clusters->len > 0 || confs_add_default_clusters(system, err)) && system_create(system, err) &&
           write_changed_clusters(system, err) && confs_write_addresses(system, err) && system_save(system, err);
}

/* A bus that 0.1.0 set up has no TLS, and its daemons and today's cannot share one. */
static bool upgrade_buses(struct system *system, GError **err)
{
    if (confs_have_authorities(system))
        return true;
    services_stop_buses(system);
    return confs_write_buses(system, err);
}

/* The ports may change only while nothing is using them. */
static bool prepare_existing(struct system *system, GError **err)
{
    return system_load(system, err) && write_changed_clusters(system, err) && confs_load(system, err) &&
           (services_any_running(system) ? upgrade_buses(system, err) : confs_write_addresses(system, err));
}

/* Users learn where the system is from env, which comes last, so no job can precede the set-up. */
static bool bring_up(struct system *system, GError **err)
{
    const bool is_set_up = g_file_test(system_path(system, "env"), G_FILE_TEST_EXISTS);

    return services_start(system, err) && ready_wait(system, err) && (is_set_up || ready_set_up(system, err)) &&
           confs_write_env(system, err);
}

/* A failure leaves things as they were: it does not take down the rest of a running system. */
static bool bring_up_or_undo(struct system *system, GError **err)
{
    const bool was_running = services_any_running(system);

    if (bring_up(system, err))
        return true;
    if (was_running)
        services_stop_started(system);
    else
        services_stop_all(system, NULL);
    return false;
}

int up_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct up_options wanted = {0};
    char **operands = option_parse(&up_syntax, arguments, &wanted, pool, err);

    if (!operands)
        return EXIT_FAILURE;
    if (!operands[0] || !*operands[0]) {
        error_set(err, ERR__BAD_INPUT, "name a folder for the system: skerry up DIR [CONF...]");
        return EXIT_FAILURE;
    }

    /* Every user reads the configuration. */
    umask(022);
    g_autoptr(private_system) system = system_new(operands[0], err);
    if (!system || (wanted.sites && !system_use_sites(system, err)) ||
        (wanted.spares && !system_use_spares(system, err)) || !confs_add_clusters(system, operands + 1, err) ||
        !system_lock(system, err))
        return EXIT_FAILURE;
    wait_defer_signals();
    if (!(system_exists(system) ? prepare_existing(system, err) : prepare_new(system, err)) ||
        !containment_report(system, err) || !bring_up_or_undo(system, err))
        return EXIT_FAILURE;

    g_autofree char *env = g_shell_quote(system_path(system, "env"));
    printf("Up, with %s. To use it, run: . %s\n", system_cluster_names(system), env);
    return EXIT_SUCCESS;
}

const struct option_syntax down_syntax = {
    .operands = "DIR",
    .summary = "Stop the system in DIR, and its running jobs. Its data stays, and \"skerry up DIR\" resumes it.",
};

static bool stop(char **operands, GError **err)
{
    if (!operands[0] || !*operands[0] || operands[1])
        return error_set(err, ERR__BAD_INPUT, "name one folder: skerry down DIR");

    g_autoptr(private_system) system = system_new(operands[0], err);
    if (!system)
        return false;
    if (!system_exists(system))
        return error_set(err, ERR__NOT_FOUND, "there is no system in %s", system->folder);
    return system_lock(system, err) && system_load(system, err) && services_stop_all(system, err);
}

int down_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    char **operands = option_parse(&down_syntax, arguments, NULL, pool, err);

    return operands && stop(operands, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
