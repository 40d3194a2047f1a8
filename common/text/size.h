/* Amounts of memory and other counts, with the binary suffixes K, M, G, T and P. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* "500", "500M", "4g", "4GB", "1.5G". No suffix means megabytes; a part of one is rounded up. */
bool size_parse_megabytes(const char *text, uint64_t *megabytes, GError **err);

/* Likewise for storage, where "4G" and "4GiB" are binary, "4GB" is decimal, and no suffix means bytes. */
bool size_parse_storage(const char *text, uint64_t *megabytes, GError **err);

/* A count such as "4" or "2k", which is 2048. */
bool size_parse_count(const char *text, uint64_t *count, GError **err);

/* In the largest unit that divides it: "500M", "4000M", "4G"; zero is "0". The caller frees it. */
char *size_format_megabytes(uint64_t megabytes);
