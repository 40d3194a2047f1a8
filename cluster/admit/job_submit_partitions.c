#include "cluster/admit/job_submit_partitions.h"

#include "cluster/base/slurm_constants.h"

enum {
    TAKES_JOBS = 1,
    STARTS_JOBS = 2,
};

static const uint32_t states[] = {
    [PARTITION_CONF_UP] = TAKES_JOBS | STARTS_JOBS,
    [PARTITION_CONF_DOWN] = TAKES_JOBS,
    [PARTITION_CONF_DRAIN] = STARTS_JOBS,
    [PARTITION_CONF_INACTIVE] = 0,
};

uint32_t job_submit_partition_state(const struct partition *partition)
{
    return states[partition->conf->state];
}

static void add_limits(JobSubmitPartition *entry, const struct partition_conf *conf)
{
    entry->default_time = conf->default_time ? conf->default_time : NO_VAL;
    entry->max_time = conf->max_time;
    entry->min_nodes = entry->min_nodes_orig = conf->min_nodes;
    entry->max_nodes = entry->max_nodes_orig = conf->max_nodes;
    entry->max_cpus_per_node = conf->max_cpus_per_node;
    entry->def_mem_per_cpu = entry->def_mem_per_node = conf->default_memory.megabytes;
    entry->has_def_mem_per_cpu = conf->default_memory.per_cpu;
    entry->has_def_mem_per_node = !conf->default_memory.per_cpu;
    entry->max_mem_per_cpu = entry->max_mem_per_node = conf->max_memory.megabytes;
    entry->has_max_mem_per_cpu = conf->max_memory.per_cpu;
    entry->has_max_mem_per_node = !conf->max_memory.per_cpu;
}

static void add_access(JobSubmitPartition *entry, const struct partition_conf *conf)
{
    entry->allow_accounts = conf->allow_accounts;
    entry->allow_alloc_nodes = conf->alloc_nodes;
    entry->allow_groups = conf->allow_groups;
    entry->allow_qos = conf->allow_qos;
    entry->deny_accounts = conf->deny_accounts;
    entry->deny_qos = conf->deny_qos;
}

static JobSubmitPartition *describe(const struct machine *machine, const struct partition *partition, arena *pool)
{
    const struct partition_conf *conf = partition->conf;
    JobSubmitPartition *entry = PB_NEW(pool, job_submit_partition);
    entry->name = conf->name;
    entry->nodes = machine_fold_nodes(machine, partition->nodes, pool);
    entry->qos = conf->qos;
    entry->billing_weights_str = conf->billing_weights;
    entry->flag_default = partition == machine_default_partition(machine);
    entry->priority_job_factor = conf->priority_job_factor;
    entry->priority_tier = conf->priority_tier;
    entry->total_nodes = bitmap_count(partition->nodes);
    EACH_BIT (index, partition->nodes)
        entry->total_cpus += machine->nodes[index].conf->cpus;
    add_limits(entry, conf);
    add_access(entry, conf);
    return entry;
}

JobSubmitPartition **job_submit_describe_partitions(const struct machine *machine, arena *pool)
{
    JobSubmitPartition **entries = ARENA_NEW(pool, JobSubmitPartition *, machine->partitions->len);
    EACH_ITEM (const struct partition, partition, machine->partitions)
        entries[partition->index] = describe(machine, partition, pool);
    return entries;
}
