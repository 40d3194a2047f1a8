/* The columns of a report, as the user's format asks for them. */
#pragma once

#include "common/client/table/field.h"

enum {
    LAYOUT_MAX_COLUMNS = 1000,
    LAYOUT_MAX_WIDTH = 10000
};

struct column {
    const struct field *field;
    int width;          /* negative aligns left; 0 neither pads nor cuts */
    const char *header; /* NULL: the field's */
    const char *suffix; /* NULL: none */
};

typedef struct layout {
    const struct field *fields; /* those on offer */
    const char *prefix;         /* before the first column of each row */
    size_t count;
    struct column *columns;
    arena *pool;
} layout;

/* Without columns. The table must outlive it. */
layout *layout_new(const struct field *fields);
void layout_free(layout *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(layout, layout_free)

/* Borrows the column's field and strings. */
void layout_add(layout *columns, struct column column);

/* Every field, at its own width: for records and the name "all". */
void layout_add_all(layout *columns);

/* Every field that has a place in JSON. One that is always none has, only if it has a key of Slurm's. */
void layout_add_json(layout *columns);

/* These append, so a repeated option adds up. */
bool layout_parse_letters(layout *columns, const char *format, GError **err); /* squeue -o "%.10i %j" */
bool layout_parse_long(layout *columns, const char *format, GError **err);    /* squeue -O "jobid:.10|,name" */
bool layout_parse_names(layout *columns, const char *format, GError **err);   /* sacct -o "jobid,part%-20" */

bool layout_has(const layout *columns, const char *field_name);
