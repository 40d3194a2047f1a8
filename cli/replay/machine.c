#include "cli/replay/machine.h"

#include <inttypes.h>

#include "common/text/lines.h"

enum {
    MAX_CONF_BYTES = 16 << 20,
    MOST_STAND_IN_NODES = 64,
    USUAL_WEIGHT_FAIRSHARE = 100000,
    USUAL_WEIGHT_AGE = 1000,
};

/* Few large nodes make a replay fast, and jobs that ask only for CPUs fit them as they would many small ones. */
static void append_nodes(GString *text, uint64_t cpus)
{
    uint64_t each = cpus / MOST_STAND_IN_NODES + 1;

    g_string_append_printf(text, "NodeName=n[1-%" PRIu64 "] CPUs=%" PRIu64 "\n", cpus / each, each);
    if (cpus % each)
        g_string_append_printf(text, "NodeName=n0 CPUs=%" PRIu64 "\n", cpus % each);
}

static const char *describe_stand_in(uint64_t cpus, const struct priority_conf *local, arena *pool)
{
    static const struct priority_conf usual = {.weight_fairshare = USUAL_WEIGHT_FAIRSHARE,
                                               .weight_age = USUAL_WEIGHT_AGE};
    const struct priority_conf *weights =
        local->type == PRIORITY_MULTIFACTOR && local->weight_fairshare ? local : &usual;
    GString *text = g_string_new("SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nMaxJobCount=1000000\n"
                                 "AccountingStorageEnforce=associations,limits\nPriorityType=priority/multifactor\n");

    g_string_append_printf(text,
                           "PriorityWeightFairshare=%u\nPriorityWeightAge=%u\nPriorityWeightJobSize=%u\n"
                           "PriorityWeightQOS=%u\nPriorityWeightAssoc=%u\n",
                           weights->weight_fairshare, weights->weight_age, weights->weight_job_size,
                           weights->weight_qos, weights->weight_assoc);
    append_nodes(text, cpus);
    g_string_append(text, "PartitionName=all Nodes=ALL Default=YES\n");
    return arena_adopt(pool, g_string_free(text, false));
}

bool machine_choose(const ClusterFigures *cluster, const char *given_path, const client *link, arena *pool,
                    struct replay_machine *machine, GError **err)
{
    const struct conf *local = client_conf(link);
    const char *path = !given_path && g_str_equal(cluster->cluster, local->cluster_name) ? local->path : given_path;

    if (path) {
        const char *text = arena_adopt(pool, lines_read_file(path, MAX_CONF_BYTES, err));

        *machine =
            (struct replay_machine){arena_strdup(pool, path), text, given_path ? given_path : "its own slurm.conf"};
        return text != NULL;
    }
    if (cluster->cpus == 0)
        return error_set(err, ERR__BAD_INPUT, "the size of cluster %s is unknown: give its slurm.conf with --conf",
                         cluster->cluster);
    *machine = (struct replay_machine){"stand-in", describe_stand_in(cluster->cpus, &local->priority, pool),
                                       arena_printf(pool, "a stand-in with %" PRIu64 " CPUs", cluster->cpus), true};
    return true;
}

/* Of two lines with one key, the later counts. */
const char *machine_conf_text(const struct replay_machine *machine, const char *cluster, uint32_t half_life,
                              arena *pool)
{
    return arena_printf(pool, "%s\nClusterName=%s\nPriorityDecayHalfLife=%u:%02u\n", machine->text, cluster,
                        half_life / 60, half_life % 60);
}
