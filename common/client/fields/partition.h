/* The fields of a partition, as "scontrol show partition" names them. */
#pragma once

#include "common/client/table/field.h"

/* Of PartitionViews. */
extern const struct field partition_fields[];
