/* sacct --json, in the shape that Slurm 22.05 gives it. It is written as the rows come. */
#pragma once

#include "cli/sacct/options.h"
#include "common/client/history/row.h"
#include "common/client/table/layout.h"

struct json_listing {
    const layout *columns; /* of a format, which each job and step then has as its "fields"; or NULL */
    const struct sacct_options *options;
    size_t jobs;
    size_t steps; /* of the last job */
};

/* A step's row follows its job's, or another of its steps'. */
void json_listing_add(struct json_listing *listing, const struct sacct_row *row);
void json_listing_finish(const struct json_listing *listing);
