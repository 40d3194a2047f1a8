/* Turns what a user asks for into a spec that this cluster accepts: checked, and with its defaults filled in. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* The checks that do not depend on the cluster. */
bool admit_form(const JobSpec *spec, GError **err);

/* For a new job. The result must be released. */
struct spec *admit_spec(struct core *core, const Caller *owner, const JobSpec *asked, GError **err);

/* Likewise for a component that its owner, or someone who oversees it, has edited. It is the owner who must have
 * access to its partitions. */
struct spec *admit_edit(struct core *core, const Caller *editor, const struct job *job, size_t component,
                        const JobSpec *edited, GError **err);

/* For a job with all its specs: whether its components fit together, and limits let count more such jobs in. */
bool admit_job(struct core *core, const struct job *job, uint32_t count, GError **err);

/* Refuses recipients that a mail program would take for an option, a file or a command. */
bool admit_mail_user(const JobSpec *spec, GError **err);

/* The pending reason of a spec that is past the partition's limits on time or nodes, with err set; or NULL. */
const char *partition_limit_reason(const struct core *core, const struct spec *spec, const struct partition *partition,
                                   GError **err);

/* Every message about a job has all of its components. */
bool admit_total_size(const struct job *job, GError **err);
