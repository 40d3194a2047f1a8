/* skerry check: reads a site's configuration, contacts nothing, and says what Skerry would make of it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/check/inventory.h"
#include "cli/check/key_reference.h"
#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/simulator/simulator.h"
#include "common/base/each.h"
#include "common/conf/dbd.h"
#include "common/text/printable.h"

static const struct option_row option_rows[] = {
    {"keys", 0, NULL, option_flag, 0, "describe every key, in Markdown, and read no file"},
    {0},
};

const struct option_syntax check_syntax = {
    .operands = "[CONF]",
    .summary = "Read a slurm.conf and the files beside it. Print its nodes and partitions, the settings that would "
               "have no effect, and those with which the daemons refuse to start.\nThe exit status is 1 only if a key "
               "is unknown, a value is not valid, or the files contradict themselves.",
    .tables = {{option_rows}},
};

/* It holds a password, so not everyone may read it. */
static bool read_dbd_conf(const char *beside, findings *found, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const char *path = conf_companion(&(struct conf){.path = beside}, "slurmdbd.conf", pool);
    if (path && access(path, R_OK) == 0)
        return dbd_conf_load(pool, path, found, err) != NULL;
    if (path)
        command_note("%s is not checked, because you may not read it", path);
    return true;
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

static void print_findings(const char *heading, const findings *found, enum finding_kind kind)
{
    EACH_ITEM (const struct finding, finding, found->items) {
        if (finding->kind != kind)
            continue;
        if (heading)
            printf("\n%s:\n", g_steal_pointer(&heading));
        g_autofree char *printable = printable_copy(finding->text);
        puts(printable);
    }
}

static void print_refusals(const findings *found)
{
    print_findings("Settings that cannot be honoured, with which the daemons refuse to start", found, FINDING_UNSAFE);
    print_findings("Unknown keys and options, with which the daemons refuse to start", found, FINDING_UNKNOWN);
    print_findings("Values that are not valid", found, FINDING_INVALID);
}

static bool check(char **operands, GError **err)
{
    if (operands[0] && operands[1])
        return error_set(err, ERR__BAD_INPUT, "name one file: skerry check CONF");
    const char *path = operands[0] ? operands[0] : conf_default_path();
    g_autoptr(findings) found = findings_new();
    g_autoptr(slurm_conf) conf = conf_load_source((struct conf_source){path, .report = found}, err);
    const bool was_read = read_dbd_conf(path, found, conf ? err : NULL) && conf && suits_controller(conf, err) &&
                          inventory_print(conf, err);
    if (was_read)
        print_findings("Settings that have no effect", found, FINDING_UNUSED);
    print_refusals(found);
    return was_read && findings_check(found, FINDING_UNKNOWN, err);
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
