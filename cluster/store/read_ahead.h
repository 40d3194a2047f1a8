/* Reads records on one thread while another restores them, which shortens the restart of a large cluster. */
#pragma once

#include "cluster/store/store.h"

/* Gives each record to visit, until that returns false. Returns its own error, or NULL. */
typedef GError *record_source(void *source, record_visitor *visit, void *context);

/* Runs read on a thread, and visit on this one, where what it allocates belongs. A failure of visit sets
 * *fault; only one of read sets *err, and returns false. */
bool read_ahead(record_source *read, void *source, record_visitor *visit, void *context, GError **fault, GError **err);
