/* sprio's columns. */
#pragma once

#include "common/client/table/field.h"
#include "proto/share.pb-c.h"

struct priority_row {
    const JobPriority *job; /* NULL in the row that shows the weights themselves */
    const Factors *weights;
    const char *cluster;
};

extern const struct field sprio_fields[];
