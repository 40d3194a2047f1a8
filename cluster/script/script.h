/* Programs that the controller runs. The core stores each chore and hands it to the shell, whose result comes back as
 * an input. A restart hands over again those without a result, so each runs at least once.
 *
 * A new kind is a value of Chore.Kind and a row in script.c. */
#pragma once

#include "cluster/job/job.h"
#include "common/job/variables.h"

/* The key of slurm.conf that names the program. */
const char *chore_kind_name(Chore__Kind kind);

/* How many of the kind may run at once. */
unsigned chore_kind_width(Chore__Kind kind);

/* Whether there is such a program, and a shell to run it. */
bool chore_is_wanted(const struct core *core, Chore__Kind kind);

/* The variables that describe a job to a program. The caller frees them. */
variables *chore_job_variables(const struct core *core, const struct job *job);

/* For a kind that is wanted. arguments ends with NULL, or is NULL. Both are copied. */
void chore_add(struct core *core, Chore__Kind kind, const struct job *job, const char *const *arguments,
               variables *environment);

/* The same in two steps, for a chore whose caller gives it its program. The chore is in the batch's pool. */
Chore *chore_new(struct core *core, Chore__Kind kind, uint32_t lane);
void chore_submit(struct core *core, Chore *chore, variables *environment);

/* Forgets one that has ended. Gives its kind, and its job if that is still here; else NULL. */
struct job *chore_finish(struct core *core, uint64_t number, Chore__Kind *kind);
