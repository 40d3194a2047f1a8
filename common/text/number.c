/* Strict parsing of numbers. */
#include "common/text/number.h"

#include <inttypes.h>
#include <string.h>

bool number_scan(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    uint64_t sum = 0;

    for (; g_ascii_isdigit(*at); at++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            return false;
    if (at == *cursor)
        return false;
    *cursor = at;
    *value = sum;
    return true;
}

bool number_parse_i64(const char *text, int64_t min, int64_t max, int64_t *value, GError **err)
{
    return g_ascii_string_to_signed(text, 10, min, max, value, NULL) ||
           error_set(err, ERR__BAD_INPUT, "\"%s\" is not a whole number from %" PRId64 " to %" PRId64, text, min, max);
}

bool number_parse_u64(const char *text, uint64_t min, uint64_t max, uint64_t *value, GError **err)
{
    return g_ascii_string_to_unsigned(text, 10, min, max, value, NULL) ||
           error_set(err, ERR__BAD_INPUT, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, min, max);
}

bool number_parse_u32(const char *text, uint32_t min, uint32_t max, uint32_t *value, GError **err)
{
    uint64_t wide = 0;

    if (!number_parse_u64(text, min, max, &wide, err))
        return false;
    *value = (uint32_t)wide;
    return true;
}

bool number_parse_decimal(const char *text, double min, double max, double *value, GError **err)
{
    char *end = NULL;
    const double parsed = g_ascii_strtod(text, &end);
    /* strtod alone would also take spaces, hexadecimal, "inf" and "nan". */
    const bool plain = *text && !*end && strspn(text, "0123456789.+-eE") == strlen(text);

    if (!plain)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a number", text);
    if (parsed < min || parsed > max)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a number from %g to %g", text, min, max);
    *value = parsed;
    return true;
}

bool number_means_unlimited(const char *text)
{
    return g_ascii_strcasecmp(text, "UNLIMITED") == 0 || g_ascii_strcasecmp(text, "INFINITE") == 0 ||
           g_str_equal(text, "-1");
}

bool number_parse_limit(const char *text, uint32_t *value, GError **err)
{
    if (!number_means_unlimited(text))
        return number_parse_u32(text, 0, UNLIMITED - 1, value, err);
    *value = UNLIMITED;
    return true;
}
