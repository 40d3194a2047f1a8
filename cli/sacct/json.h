/* sacct --json, in the shape that Slurm 22.05 gives it. It is written as the rows come. */
#pragma once

#include "cli/sacct/row.h"

struct json_listing {
    size_t jobs;
    size_t steps; /* of the last job */
};

/* A step's row follows its job's, or another of its steps'. */
void json_listing_add(struct json_listing *listing, const struct sacct_row *row);
void json_listing_finish(const struct json_listing *listing);
