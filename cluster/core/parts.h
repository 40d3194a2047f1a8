/* The table of the controller's parts. */
#pragma once

#include "cluster/base/part.h"

/* Ends with NULL. */
extern const struct part *const all_parts[];
