/* What a step's processes use. Totals are exact, from the kernel's account of each process that ends. Memory is
 * the greater of the largest single process and the largest sum that a sample has found. */
#pragma once

#include <sys/types.h>

#include "common/base/arena.h"
#include "proto/step.pb-c.h"

struct step;

/* Of a task with its descendants. */
struct usage {
    uint64_t user_microseconds;
    uint64_t system_microseconds;
    uint64_t cpu_microseconds;
    uint64_t resident_bytes;
    uint64_t virtual_bytes;
    uint64_t major_faults;
    uint64_t read_bytes;
    uint64_t written_bytes;
};

/* Reaps a child that has ended, adds what it used, and returns its status. */
int usage_reap(pid_t child, struct usage *usage);

/* Samples the running tasks every JobAcctGatherFrequency from now on. */
void usage_keep_sampling(struct step *step);

/* The usage so far, in pool, after one more sample. */
StepUsage *usage_summarise(struct step *step, arena *pool);
