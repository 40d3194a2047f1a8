/* File name patterns, such as "slurm-%A_%3a.out". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/job.pb-c.h"

/* Whose file it is. */
struct pattern_subject {
    const JobView *job;
    uint32_t step;    /* SPECIAL_STEP__BATCH for the job's own files */
    const char *node; /* NULL if it is not known yet: %N then stays as written */
    uint32_t node_index;
    uint32_t rank;
};

/* Replaces %j %J %x %A %a %N %n %t %s %u and %%; a number after the % pads with zeros. A pattern with a backslash
 * loses its backslashes and is otherwise taken as it is. The caller frees the result, which stops short once it is
 * too long for any file to have. */
char *pattern_expand(const char *pattern, const struct pattern_subject *subject);

/* Likewise, made absolute against folder. */
char *pattern_path(const char *pattern, const char *folder, const struct pattern_subject *subject);

/* Whether it names a different file for each task or node. */
bool pattern_varies_within_step(const char *pattern);

/* Whether it has the job's name. It may be NULL. */
bool pattern_has_name(const char *pattern);

/* A batch job's three files, as absolute paths with the defaults applied. The caller frees each. */
char *pattern_job_input(const JobView *job);
char *pattern_job_output(const JobView *job);
char *pattern_job_error(const JobView *job);
