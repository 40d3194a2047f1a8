/* Finds nodes for the jobs that have asked for replacements. They come before the queue and the hot spares. */
#pragma once

#include "cluster/job/job.h"

/* Puts the job in line, unless it is there. */
void replace_enqueue(struct core *core, const struct job *job);

/* Gives those in line what there is room for. */
void replace_run(struct core *core);

bool replace_is_awaited(const struct job *job);
