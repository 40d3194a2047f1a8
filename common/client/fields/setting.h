/* The value of a key of slurm.conf, typed for JSON. */
#pragma once

#include "common/client/table/cell.h"
#include "common/conf/setting.h"

/* Takes the text that a controller gives for a setting. If the key's row says that it is a number, a time or a flag, so
 * is the cell; otherwise it is text. The row and the text may be NULL. */
struct cell setting_cell(const struct setting *row, const char *text);
