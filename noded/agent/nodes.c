#include "noded/agent/nodes.h"

#include <inttypes.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <uv.h>

#include "common/base/each.h"

static char *short_name(const char *host)
{
    return g_strndup(host, strcspn(host, "."));
}

GPtrArray *nodes_select(const struct machine *machine, const char *name, GError **err)
{
    const struct conf *conf = machine->conf;
    if (conf->emulate_nodes)
        return g_ptr_array_ref(conf->nodes);
    const struct node_conf *node = name ? conf_find_node(conf, name) : conf_find_host(conf, g_get_host_name());
    if (!node)
        error_set(err, ERR__INVALID_NODE, "%s has no node \"%s\": name one with -N", conf->path,
                  name ? name : g_get_host_name());
    if (!node || !devices_check(machine->devices, node, err))
        return NULL;
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, (void *)node);
    return nodes;
}

static const char *read_boot_id(arena *pool)
{
    char *text = NULL;
    return g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL)
               ? arena_adopt(pool, g_strchomp(text))
               : NULL;
}

void nodes_report(const GPtrArray *nodes, const struct conf *conf, NodeHello *hello, arena *pool)
{
    const bool emulated = conf->emulate_nodes;
    struct statvfs disk = {0};
    struct sysinfo host = {0};
    sysinfo(&host);
    const char *boot_id = read_boot_id(pool);
    uint64_t memory = (uint64_t)host.totalram * host.mem_unit >> 20;
    uint64_t free_memory = (uint64_t)host.freeram * host.mem_unit >> 20;
    EACH_ITEM (const struct node_conf, node, nodes) {
        NodeReport *report = PB_NEW(pool, node_report);
        report->name = node->name;
        PB_SET(report, cpus, emulated ? node->cpus : (uint32_t)get_nprocs());
        PB_SET(report, memory, emulated ? node->memory : memory);
        if (!emulated && node->tmp_disk && conf->tmp_fs && statvfs(conf->tmp_fs, &disk) == 0)
            PB_SET(report, tmp_disk, (uint64_t)disk.f_blocks * disk.f_frsize >> 20);
        PB_SET(report, free_memory, MIN(free_memory, report->memory));
        PB_SET(report, load, (double)host.loads[0] / (1 << SI_LOAD_SHIFT));
        PB_SET(report, boot_time, g_get_real_time() / G_USEC_PER_SEC - host.uptime);
        PB_SET(report, uptime, host.uptime);
        report->boot_id = boot_id;
        PB_ADD(pool, hello, nodes, report);
    }
}

char *nodes_describe_host(GError **err)
{
    topology *host = topology_load(err);
    if (!host)
        return NULL;
    struct topology_counts counts = topology_count(host);
    topology_free(host);
    g_autofree char *name = short_name(g_get_host_name());
    return g_strdup_printf("NodeName=%s CPUs=%u Sockets=%u CoresPerSocket=%u ThreadsPerCore=%u RealMemory=%" PRIu64,
                           name, counts.threads, counts.sockets, counts.cores / counts.sockets,
                           counts.threads / counts.cores, uv_get_total_memory() >> 20);
}
