/* skerry check: reads a site's configuration, contacts nothing, and says what Skerry would make of it. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/check/inventory.h"
#include "cli/check/key_reference.h"
#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/simulator/simulator.h"
#include "common/base/each.h"
#include "common/conf/cgroup.h"
#include "common/conf/gres.h"
#include "common/text/printable.h"

static const struct option_row option_rows[] = {
    {"keys", 0, NULL, option_flag, 0, "describe every key, in Markdown, and read no file"},
    {0},
};

const struct option_syntax check_syntax = {
    .operands = "[CONF]",
    .summary = "Read a slurm.conf and the files beside it. Print its nodes and partitions, and the settings that would "
               "have no effect.\nThe exit status is 1 only if the files contradict themselves.",
    .tables = {{option_rows}},
};

static bool read_companions(const struct conf *conf, GError **err)
{
    const char *cgroup_path = conf_companion(conf, "cgroup.conf", conf->pool);
    if (cgroup_path &&
        !setting_load_file(cgroup_settings, &(struct cgroup_conf){0}, conf->pool, cgroup_path, conf->unused, err))
        return false;
    devices *table = devices_load(conf_companion(conf, "gres.conf", conf->pool), conf->unused, err);
    if (table)
        devices_free(table);
    return table != NULL;
}

/* The controller has checks of its own, and a simulation without jobs makes just those. */
static bool suits_controller(const struct conf *conf, GError **err)
{
    SimulatedCluster cluster = SIMULATED_CLUSTER__INIT;
    cluster.conf_path = conf->path;
    cluster.conf_text = conf->text->str;
    Simulation plan = SIMULATION__INIT;
    PB_ADD(conf->pool, &plan, clusters, &cluster);
    return simulator_run(&plan, conf->pool, err) != NULL;
}

static void print_findings(const char *heading, const GPtrArray *findings)
{
    if (findings->len)
        printf("\n%s:\n", heading);
    EACH_ITEM (const char, finding, findings) {
        g_autofree char *printable = printable_copy(finding);
        puts(printable);
    }
}

static bool check(char **operands, GError **err)
{
    if (operands[0] && operands[1])
        return error_set(err, ERR__BAD_INPUT, "name one file: skerry check CONF");
    g_autoptr(slurm_conf) conf = conf_load(operands[0] ? operands[0] : conf_default_path(), err);
    if (!conf || !read_companions(conf, err) || !suits_controller(conf, err) || !inventory_print(conf, err))
        return false;
    print_findings("Settings that have no effect", conf->unused);
    print_findings("Settings of access or isolation, with which the daemons refuse to start", conf->unsafe);
    return true;
}

int check_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    bool wants_keys = false;
    char **operands = option_parse(&check_syntax, arguments, &wants_keys, pool, err);
    if (operands && wants_keys)
        key_reference_print();
    return operands && (wants_keys || check(operands, err)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
