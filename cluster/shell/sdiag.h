/* The figures of sdiag. The core counts what it does; the shell, which has a clock, times it. */
#pragma once

#include "cluster/core/core.h"
#include "proto/diagnosis.pb-c.h"

struct sdiag;

struct sdiag *sdiag_new(void);
void sdiag_free(struct sdiag *sdiag);
void sdiag_reset(struct sdiag *sdiag);

/* As core_handle and core_flush. */
void sdiag_handle(struct sdiag *sdiag, struct core *core, struct message *message, int64_t now_ms);
struct batch *sdiag_flush(struct sdiag *sdiag, struct core *core, int64_t now_ms);

/* In pool, borrowing from sdiag. The writer's queues are left for the caller to fill in. */
Diagnosis *sdiag_read(const struct sdiag *sdiag, const struct core *core, bool with_users, arena *pool);
