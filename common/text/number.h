/* Strict parsing of numbers: the whole text is the number, in decimal, within the stated range. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* Stands for "no limit" in 32-bit counts and times. */
#define UNLIMITED UINT32_MAX

bool number_parse_i64(const char *text, int64_t min, int64_t max, int64_t *value, GError **err);
bool number_parse_u64(const char *text, uint64_t min, uint64_t max, uint64_t *value, GError **err);
bool number_parse_u32(const char *text, uint32_t min, uint32_t max, uint32_t *value, GError **err);

/* "1.5", ".25" or "2e-3", whatever the locale. */
bool number_parse_decimal(const char *text, double min, double max, double *value, GError **err);

/* A count, or UNLIMITED for one of the words that number_means_unlimited knows. */
bool number_parse_limit(const char *text, uint32_t *value, GError **err);

/* Whether text is "UNLIMITED", "INFINITE" or "-1", in any letter case. */
bool number_means_unlimited(const char *text);

/* Reads the digits at *cursor and moves past them. False, without moving, if there are none or too many. */
bool number_scan(const char **cursor, uint64_t *value);
