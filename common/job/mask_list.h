/* The lists of --cpu-bind and --gpu-bind: a hexadecimal mask for each local task, used round and round. */
#pragma once

#include "common/base/error.h"

enum mask_notation {
    MASKS_BY_NUMBER, /* "3" is the mask with that one bit */
    MASKS_IN_HEX,
};

/* The caller frees the array, which owns its strings. */
GPtrArray *mask_list_new(void);

/* An item is in lower case, and may end in *COUNT. It is overwritten. */
bool mask_list_add(GPtrArray *masks, char *item, enum mask_notation notation, GError **err);

bool mask_has_bit(const char *mask, size_t bit);
