/* The value of srun's --cpu-bind. */
#pragma once

#include "common/base/error.h"

enum cpu_bind_kind {
    CPU_BIND_AUTOMATIC, /* each task gets CPUs of its own if they divide evenly, and otherwise all of the step's */
    CPU_BIND_NONE,
    CPU_BIND_RANK,
    CPU_BIND_THREADS,
    CPU_BIND_CORES,
    CPU_BIND_SOCKETS,
    CPU_BIND_DOMAINS, /* NUMA domains */
    CPU_BIND_LISTED,
};

struct cpu_bind {
    enum cpu_bind_kind kind;
    bool verbose;
    GPtrArray *masks; /* for CPU_BIND_LISTED: a hexadecimal mask for each local task, used round and round */
};

/* Takes "[quiet,|verbose,]TYPE", where TYPE is none, rank, threads, cores, sockets, ldoms, map_cpu:LIST or
 * mask_cpu:LIST, and an item of LIST may end in *COUNT. NULL is the default. */
bool cpu_bind_parse(const char *text, struct cpu_bind *bind, GError **err);
void cpu_bind_clear(struct cpu_bind *bind);
