/* Lengths of time. */
#include "common/text/duration.h"

#include <inttypes.h>

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    MAX_FIELDS = 4,
};

/* Each spelling is known by the separators between its numbers. */
static const struct spelling {
    const char *separators;
    uint32_t units[MAX_FIELDS];
} spellings[] = {
    {"", {MINUTE}},     {":", {MINUTE, 1}},          {"::", {HOUR, MINUTE, 1}},
    {"-", {DAY, HOUR}}, {"-:", {DAY, HOUR, MINUTE}}, {"-::", {DAY, HOUR, MINUTE, 1}},
};

static bool scan_seconds(const char *text, uint64_t *seconds)
{
    uint64_t fields[MAX_FIELDS] = {0};
    char separators[MAX_FIELDS] = "";

    for (size_t count = 0;; count++) {
        if (!number_scan(&text, &fields[count]) || fields[count] > UINT32_MAX)
            return false;
        if (!*text)
            break;
        if (count + 1 == MAX_FIELDS)
            return false;
        separators[count] = *text++;
    }
    for (size_t row = 0; row < G_N_ELEMENTS(spellings); row++) {
        if (!g_str_equal(spellings[row].separators, separators))
            continue;
        *seconds = 0;
        for (size_t field = 0; field < MAX_FIELDS; field++)
            *seconds += fields[field] * spellings[row].units[field];
        return true;
    }
    return false;
}

static bool parse_in_units(const char *text, uint32_t unit, uint32_t *value, GError **err)
{
    uint64_t seconds = 0;

    if (number_means_unlimited(text)) {
        *value = UNLIMITED;
        return true;
    }
    if (!scan_seconds(text, &seconds))
        return error_set(err, ERR__BAD_INPUT,
                         "\"%s\" is not a length of time: write minutes, MM:SS, HH:MM:SS or DAYS-HH[:MM[:SS]]", text);

    const uint64_t units = (seconds + unit - 1) / unit;
    if (units >= UNLIMITED)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is too long a time: write UNLIMITED", text);
    *value = (uint32_t)units;
    return true;
}

bool duration_parse_minutes(const char *text, uint32_t *minutes, GError **err)
{
    return parse_in_units(text, MINUTE, minutes, err);
}

bool duration_parse_seconds(const char *text, uint32_t *seconds, GError **err)
{
    return parse_in_units(text, 1, seconds, err);
}

char *duration_format(int64_t seconds, enum duration_style style)
{
    if (seconds < 0)
        return g_strdup("INVALID");

    const int64_t days = seconds / DAY;
    const int hours = (int)(seconds % DAY / HOUR);
    const int minutes = (int)(seconds % HOUR / MINUTE);
    const int rest = (int)(seconds % MINUTE);

    if (days > 0)
        return g_strdup_printf("%" PRId64 "-%02d:%02d:%02d", days, hours, minutes, rest);
    if (style == DURATION_FULL)
        return g_strdup_printf("%02d:%02d:%02d", hours, minutes, rest);
    if (hours > 0)
        return g_strdup_printf("%d:%02d:%02d", hours, minutes, rest);
    return g_strdup_printf("%d:%02d", minutes, rest);
}

char *duration_format_minutes(uint32_t minutes, enum duration_style style)
{
    return minutes == UNLIMITED ? g_strdup("UNLIMITED") : duration_format((int64_t)minutes * MINUTE, style);
}
