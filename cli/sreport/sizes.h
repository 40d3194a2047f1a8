/* The reports of use by job size, which have a column for each range of sizes. */
#pragma once

#include "cli/sreport/lines.h"

/* Fills the sheet's sizes from Grouping=, or from the sizes in the UsagePages. */
bool sizes_choose(struct sheet *sheet, const GPtrArray *pages, GError **err);

/* "0-49 CPUs", in the sheet's pool. */
const char *sizes_heading(const struct sheet *sheet, size_t column);

line_maker sizes_by_account, sizes_by_account_and_wckey, sizes_by_wckey;
