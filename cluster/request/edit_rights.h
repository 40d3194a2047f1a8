/* Who may make which change to a job. The editor is its owner, or someone who oversees it. */
#pragma once

#include "cluster/job/job.h"

/* Whether the editor may name these fields at all. */
bool edit_rights_check_fields(const struct core *core, const Caller *editor, const struct job *job,
                              const JobSpec *changes, GError **err);

/* Whether the editor may take a component from one whole spec to the other. */
bool edit_rights_check_result(struct core *core, const Caller *editor, const struct job *job, const JobSpec *old,
                              const JobSpec *new, GError **err);

/* For a spec to which the changes have just been applied. Scripts make paths of a job's name, so under a name that
 * someone else gives it, it still runs with its owner's. */
void edit_rights_keep_name(const Caller *editor, const struct job *job, const JobSpec *changes, const char *old_name,
                           JobSpec *spec);

/* After an edit: keeps what an operator has taken from the job, so that nobody else can give it back. */
void edit_rights_note(const struct core *core, const Caller *editor, struct job *job, const JobSpec *changes,
                      uint32_t old_time_limit);
