/* The fields of a node, as "scontrol show node" names them. */
#pragma once

#include "common/client/table/field.h"

/* Of NodeViews. sinfo's JSON has them too. */
extern const struct field node_fields[];
