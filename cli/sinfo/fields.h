/* sinfo's columns. Their rows are struct node_group. */
#pragma once

#include "common/client/table/field.h"

/* What the getters need to know. */
struct sinfo_context {
    bool partitions_as_configured; /* the sort order said "#P" */
};

extern const struct field sinfo_fields[];

/* Whether nodes that differ in this field go in different rows. */
bool sinfo_field_splits_rows(const struct field *field, bool exact);
