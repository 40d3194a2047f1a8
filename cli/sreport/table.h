/* Printing a report: its title, and its lines in the columns asked for. */
#pragma once

#include "cli/option/help.h"
#include "cli/sreport/lines.h"

/* Those of a format, for this shape of report. The caller owns them. */
layout *table_columns(UsageQuery__Shape shape, const char *format, GError **err);

/* Adds the columns of job sizes, if the report has those, and widens the columns of times to fit. */
bool table_print(const struct report_contents *contents, const char *title, layout *columns, GError **err);

/* Adds the fields of each shape. */
void table_describe(struct vocabulary *words);
