/* The reports of use by job size, which have a column for each range of sizes. */
#pragma once

#include "cli/sreport/lines.h"

/* Fills the report's sizes from Grouping=, or from the sizes in the UsagePages. */
bool sizes_choose(struct report_contents *contents, const GPtrArray *pages, GError **err);

/* "0-49 CPUs", in the report's pool. */
const char *sizes_heading(const struct report_contents *contents, size_t column);

line_maker sizes_by_account, sizes_by_account_and_wckey, sizes_by_wckey;
