/* The fields that tell what a step's tasks used, such as MaxRSS. The getters' rows are struct history_row. */
#pragma once

#include "common/client/table/field.h"
#include "proto/step.pb-c.h"

/* The context of the getters of history's fields. */
struct history_cell_context {
    char unit;       /* 'K' to 'P' shows every size in that unit; 0 chooses one for each */
    bool raw_sizes;  /* sizes stay in the unit that they are measured in */
    bool local_uids; /* UID is the one that the user has on this host */
};

/* A size, given in the unit that it is measured in, as --units and --noconvert have it shown: "4000M", "1.50G". */
const char *measure_format_size(double amount, char unit, const struct history_cell_context *context, arena *pool);

enum measure_kind {
    MEASURE_CPU,
    MEASURE_READ,
    MEASURE_RESIDENT,
    MEASURE_PAGES,
    MEASURE_VIRTUAL,
    MEASURE_WRITTEN,
    MEASURE_KINDS
};

/* The resource that it is listed as, and whether under TRESUsageOut. */
const char *measure_resource(enum measure_kind kind);
bool measure_is_output(enum measure_kind kind);

/* NULL if it was not measured. */
const Measure *measure_of(const StepView *step, enum measure_kind kind);

/* The field's name says which: "MaxRSSNode", "AveCPU", "TRESUsageInTot". */
struct cell measure_cell(const void *row, const struct field_scope *scope);
struct cell measure_list_cell(const void *row, const struct field_scope *scope);
