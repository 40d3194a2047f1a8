#pragma once

#include "common/client/table/cell.h"
#include "common/conf/setting.h"

/* For JSON: a setting as the controller words it, as the number or the flag that its row makes of it, if it does.
 * The row and the text may be NULL. */
struct cell setting_cell(const struct setting *row, const char *text);
