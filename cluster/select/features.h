/* Constraint expressions: "knl", "a&b", "a|b", "(a|b)&c", "[rack1|rack2]" and "[knl*2&haswell*1]". */
#pragma once

#include "cluster/select/shape.h"

/* Adds to the shape's choices, of which it leaves at least one, and to its quotas. NULL allows every node. */
bool features_apply(const struct machine *machine, const char *expression, struct shape *shape, GError **err);
