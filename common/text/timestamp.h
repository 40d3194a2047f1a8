/* Points in time, as seconds since the epoch, read and written in the local time zone (TZ). */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* Which day is meant when the text does not say: --begin looks ahead, reports look back. */
enum timestamp_direction {
    TIMESTAMP_FUTURE, /* 08:00 after eight is tomorrow; 01/15 in March is next year */
    TIMESTAMP_PAST,   /* 08:00 is today; 12/24 in March is last year */
};

/* Takes now[+|-COUNT[seconds|minutes|hours|days|weeks]], or a date, a time of day, or both with T, - or a space
 * between them. A date is YYYY-MM-DD, MM/DD[/YY], MM.DD[.YY], MMDD[YY], today, tomorrow or yesterday. A time is
 * HH:MM[:SS][AM|PM], midnight, elevenses, noon, fika or teatime. */
bool timestamp_parse(const char *text, int64_t now, enum timestamp_direction direction, int64_t *when, GError **err);

/* As SLURM_TIME_FORMAT asks: "standard" (the default), "relative" (to now) or a format for strftime.
 * The caller frees the text. */
char *timestamp_format(int64_t when, int64_t now);

/* Always YYYY-MM-DDTHH:MM:SS. The caller frees the text. */
char *timestamp_format_standard(int64_t when);

/* The standard form in a given zone, or with NULL in UTC, for code that must not read the environment. */
char *timestamp_format_in_zone(GTimeZone *zone, int64_t when);
