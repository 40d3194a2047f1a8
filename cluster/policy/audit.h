/* Entries for dbd's audit trail. They go through the outbox, so each is stored with the change that it tells of. */
#pragma once

#include "cluster/base/state.h"

/* Lists of settings end with an empty pair, and a setting without a value is not set. */
struct audited {
    AuditEntry__Action action;
    const char *subject;            /* the nodes, partition or reservation; NULL for the whole cluster */
    const struct conf_pair *before; /* NULL for what is new */
    const struct conf_pair *after;  /* NULL for what has gone */
};

/* Records the settings that differ. The caller is NULL if a signal asked for the change. */
void audit_record(struct core *core, const Caller *caller, struct audited change);

/* Either may be NULL. */
void audit_partition(struct core *core, const Caller *caller, const struct partition_conf *before,
                     const struct partition_conf *after);

/* For a core that has taken over from another: all that the new slurm.conf has changed. */
void audit_reconfiguration(struct core *core, const Caller *caller, const struct core *old);
