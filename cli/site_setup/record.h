/* Cards and invitations are in the syntax of slurm.conf. They come from elsewhere, so they are read more strictly: no
 * Include, and no key that is unknown or given twice. */
#pragma once

#include "common/conf/setting.h"

/* A text from another administrator, and what errors call it. */
struct received {
    const char *name;
    const char *text;
};

/* The text is in pool. */
bool received_read(struct received *file, arena *pool, const char *path, GError **err);

/* Fills in the record, whose fields are in the tables, which end with NULL. Returns its pairs, less any Signature, as
 * record_format would write them, whatever their layout was. In pool. */
const char *record_parse(arena *pool, const struct setting *const *tables, void *record, struct received file,
                         GError **err);

/* A line for each field that is set, less the keys in the comma list left_out. In pool. */
const char *record_format(arena *pool, const struct setting *table, const void *record, const char *left_out);

/* The last day, in UTC, of a card or an invitation that is made now. In pool. */
const char *record_last_day(arena *pool);

/* Those of 0.1.0 have no last day, and pass. remedy ends the error of one that has expired. */
bool record_check_day(const char *last_day, const char *remedy, GError **err);
