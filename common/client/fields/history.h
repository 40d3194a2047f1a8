/* The fields of past and running jobs and their steps, as sacct and sstat name them. */
#pragma once

#include "common/client/fields/step_usage.h"
#include "common/client/table/layout.h"
#include "proto/history.pb-c.h"

/* A row is a struct history_row, and the getters' context is a struct history_cell_context. */
extern const struct field history_fields[];

/* Some columns need more than the stored records. This makes the query ask for what these need. */
void history_fields_ask(const layout *columns, HistoryQuery *query);
