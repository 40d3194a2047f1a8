/* sacct's columns. Their rows are struct sacct_row, and their context struct sacct_options. */
#pragma once

#include "common/client/table/layout.h"
#include "proto/history.pb-c.h"

extern const struct field sacct_fields[];

/* Has the query ask for what these columns need beyond the stored records. */
void sacct_fields_ask(const layout *columns, HistoryQuery *query);
