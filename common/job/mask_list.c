#include "common/job/mask_list.h"

#include <string.h>

#include "common/text/number.h"

enum {
    MOST_BITS = 8192,
    MOST_MASKS = 65536
};

GPtrArray *mask_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ref_string_release);
}

static char *read_number(const char *item, GError **err)
{
    uint32_t bit = 0;
    if (!number_parse_u32(item, 0, MOST_BITS - 1, &bit, err))
        return NULL;
    char *mask = g_strnfill(bit / 4 + 1, '0');
    mask[0] = "1248"[bit % 4];
    return mask;
}

static char *read_mask(const char *item, GError **err)
{
    const char *digits = g_str_has_prefix(item, "0x") ? item + 2 : item;
    size_t length = strlen(digits);
    if (strspn(digits, "0123456789abcdef") == length && strspn(digits, "0") < length && length <= MOST_BITS / 4)
        return g_strdup(digits);
    error_set(err, ERR__BAD_INPUT, "\"%s\" is not a hexadecimal mask", item);
    return NULL;
}

bool mask_list_add(GPtrArray *masks, char *item, enum mask_notation notation, GError **err)
{
    uint32_t repeats = 1;
    const char *first = strsep(&item, "*");
    g_autofree char *mask = (notation == MASKS_BY_NUMBER ? read_number : read_mask)(first, err);
    if (!mask || (item && !number_parse_u32(item, 1, MOST_BITS, &repeats, err)))
        return false;
    if (masks->len + repeats > MOST_MASKS)
        return error_set(err, ERR__TOO_LARGE, "the list has more than %d items", MOST_MASKS);
    while (repeats--)
        g_ptr_array_add(masks, g_ref_string_new_intern(mask));
    return true;
}

bool mask_has_bit(const char *mask, size_t bit)
{
    size_t length = strlen(mask);
    return bit / 4 < length && g_ascii_xdigit_value(mask[length - 1 - bit / 4]) >> bit % 4 & 1;
}
