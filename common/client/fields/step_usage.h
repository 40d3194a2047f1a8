/* Sizes, and what a step's tasks used. The getters' rows are struct sacct_row, and their context struct sacct_options.
 */
#pragma once

#include "cli/sacct/options.h"
#include "common/client/table/field.h"
#include "proto/step.pb-c.h"

/* A size, given in the unit that it is measured in, as --units and --noconvert have it shown: "4000M", "1.50G". */
const char *measure_format_size(double amount, char unit, const struct sacct_options *options, arena *pool);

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
