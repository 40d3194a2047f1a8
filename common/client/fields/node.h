#pragma once

#include "common/client/table/field.h"

/* Of NodeViews: the keys of "scontrol show node", which sinfo's JSON has too. */
extern const struct field node_fields[];
