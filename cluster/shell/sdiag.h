/* The figures of sdiag. The core counts what it does; the shell, which has a clock, times it. */
#pragma once

#include "cluster/core/core.h"
#include "proto/diagnosis.pb-c.h"

typedef struct gauges gauges;

gauges *gauges_new(void);
void gauges_free(gauges *dials);
void gauges_reset(gauges *dials);

/* As core_handle and core_flush. */
void gauges_handle(gauges *dials, struct core *core, struct message *message, int64_t now_ms);
struct batch *gauges_flush(gauges *dials, struct core *core, int64_t now_ms);

/* In pool, borrowing from the gauges. The writer's queues are left for the caller to fill in. */
Diagnosis *gauges_read(const gauges *dials, const struct core *core, bool with_users, arena *pool);
