/* What skerry simulate prints. */
#pragma once

#include "cli/simulate/workload.h"

struct outcome {
    const struct swf_job *written;
    const SimulatedJob *job; /* NULL if it could not be simulated */
    const Fate *fate;
};

/* By account and in all, and then why jobs were skipped. */
bool summary_print(const GPtrArray *outcomes, uint64_t cpus, bool json, GError **err);

/* A row for each job. */
bool summary_print_jobs(const GPtrArray *outcomes, bool json, GError **err);
