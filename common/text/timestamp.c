/* Reading and writing dates and times. */
#include "common/text/timestamp.h"

#include <string.h>
#include <time.h>

#include "common/text/number.h"

#define STANDARD_FORMAT "%Y-%m-%dT%H:%M:%S"
#define DIGITS "0123456789"
#define MAX_OFFSET UINT32_MAX

enum {
    SECONDS_PER_DAY = 86400,
    TM_FIRST_YEAR = 1900,
};

struct word {
    const char *text;
    int value;
};

static const struct word units[] = {
    {"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", SECONDS_PER_DAY}, {"weeks", 7 * SECONDS_PER_DAY}, {0},
};
static const struct word named_days[] = {{"yesterday", -1}, {"today", 0}, {"tomorrow", 1}, {0}};
static const struct word named_hours[] = {{"midnight", 0}, {"elevenses", 11}, {"noon", 12},
                                          {"fika", 15},    {"teatime", 16},   {0}};
static const struct word half_days[] = {{"am", 0}, {"pm", 12}, {" am", 0}, {" pm", 12}, {0}};

/* The text still to read, and what has been read: today at midnight, until it says otherwise. */
struct reading {
    const char *cursor;
    struct tm fields;
    int days_later;
    bool has_date;
    bool lacks_year;
};

static bool skip(struct reading *reading, const char *text)
{
    if (g_ascii_strncasecmp(reading->cursor, text, strlen(text)) != 0)
        return false;
    reading->cursor += strlen(text);
    return true;
}

static bool scan_word(struct reading *reading, const struct word *words, int *value)
{
    for (const struct word *word = words; word->text; word++) {
        if (skip(reading, word->text)) {
            *value = word->value;
            return true;
        }
    }
    return false;
}

static bool scan_digits(struct reading *reading, size_t at_most, int *value)
{
    const size_t count = MIN(strspn(reading->cursor, DIGITS), at_most);

    *value = 0;
    for (size_t digit = 0; digit < count; digit++)
        *value = *value * 10 + g_ascii_digit_value(*reading->cursor++);
    return count > 0;
}

/* What follows "now". A unit may be cut short: "min", "hour". */
static bool scan_offset(struct reading *reading, int64_t *offset)
{
    const int sign = *reading->cursor == '-' ? -1 : 1;
    uint64_t count = 0;

    if (!*reading->cursor)
        return true;
    if (!(skip(reading, "+") || skip(reading, "-")) || !number_scan(&reading->cursor, &count) || count > MAX_OFFSET)
        return false;
    skip(reading, " ");
    for (const struct word *unit = units; unit->text; unit++) {
        if (g_ascii_strncasecmp(unit->text, reading->cursor, strlen(reading->cursor)) == 0) {
            *offset = sign * (int64_t)count * unit->value;
            return true;
        }
    }
    return false;
}

/* MM/DD[/YY], MM.DD[.YY] or MMDD[YY]. */
static bool scan_month_first(struct reading *reading, const char *separator, int *year, int *month, int *day)
{
    if (!scan_digits(reading, 2, month) || !skip(reading, separator) || !scan_digits(reading, 2, day))
        return false;
    reading->lacks_year = !skip(reading, separator) || !scan_digits(reading, 4, year);
    if (reading->lacks_year)
        *year = reading->fields.tm_year + TM_FIRST_YEAR;
    else if (*year < 100)
        *year += 2000;
    return true;
}

static bool scan_year_first(struct reading *reading, int *year, int *month, int *day)
{
    return scan_digits(reading, 4, year) && skip(reading, "-") && scan_digits(reading, 2, month) &&
           skip(reading, "-") && scan_digits(reading, 2, day);
}

/* True also if the text does not start with a date. */
static bool scan_date(struct reading *reading)
{
    const size_t digits = strspn(reading->cursor, DIGITS);
    const char after[] = {reading->cursor[digits], '\0'};
    int year = 0;
    int month = 0;
    int day = 0;

    reading->has_date = scan_word(reading, named_days, &reading->days_later);
    if (digits == 0 || (digits <= 2 && *after != '/' && *after != '.'))
        return true;

    const bool year_first = digits == 4 && *after == '-' && strchr(reading->cursor + digits + 1, '-');
    if (!(year_first ? scan_year_first(reading, &year, &month, &day)
                     : scan_month_first(reading, digits <= 2 ? after : "", &year, &month, &day)))
        return false;
    reading->has_date = true;
    reading->fields.tm_year = year - TM_FIRST_YEAR;
    reading->fields.tm_mon = month - 1;
    reading->fields.tm_mday = day;
    return true;
}

static bool scan_time_of_day(struct reading *reading)
{
    struct tm *fields = &reading->fields;
    int half_day = 0;

    if (scan_word(reading, named_hours, &fields->tm_hour))
        return true;
    if (!scan_digits(reading, 2, &fields->tm_hour))
        return false;

    const bool has_minutes = skip(reading, ":");
    if (has_minutes && !scan_digits(reading, 2, &fields->tm_min))
        return false;
    if (skip(reading, ":") && !scan_digits(reading, 2, &fields->tm_sec))
        return false;
    if (scan_word(reading, half_days, &half_day)) {
        if (fields->tm_hour > 12)
            return false;
        fields->tm_hour = fields->tm_hour % 12 + half_day;
    } else if (!has_minutes && !reading->has_date) {
        return false;
    }
    return fields->tm_hour < 24 && fields->tm_min < 60 && fields->tm_sec < 60;
}

static bool scan_date_and_time(struct reading *reading)
{
    if (!scan_date(reading))
        return false;
    if (reading->has_date && !*reading->cursor)
        return true;
    if (reading->has_date && !skip(reading, "T") && !skip(reading, "-") && !skip(reading, " "))
        return false;
    return scan_time_of_day(reading) && !*reading->cursor;
}

static int64_t to_seconds(struct tm fields, int days_later)
{
    fields.tm_mday += days_later;
    fields.tm_isdst = -1;
    return mktime(&fields);
}

static struct tm local_fields(int64_t when)
{
    const time_t seconds = when;
    struct tm fields = {0};

    localtime_r(&seconds, &fields);
    return fields;
}

/* Days from the date of now to the date in fields. */
static int64_t days_from(int64_t now, struct tm fields)
{
    struct tm today = local_fields(now);

    return timegm(&fields) / SECONDS_PER_DAY - timegm(&today) / SECONDS_PER_DAY;
}

static void fill_in_defaults(struct reading *reading, int64_t now, enum timestamp_direction direction)
{
    const int64_t days_ahead = days_from(now, reading->fields);

    if (direction == TIMESTAMP_FUTURE && !reading->has_date && to_seconds(reading->fields, 0) <= now)
        reading->days_later = 1;
    if (direction == TIMESTAMP_FUTURE && reading->lacks_year && days_ahead < 0)
        reading->fields.tm_year++;
    /* A later day of this month is the end of a report's period, not a day eleven months ago. */
    if (direction == TIMESTAMP_PAST && reading->lacks_year && reading->fields.tm_mon > local_fields(now).tm_mon)
        reading->fields.tm_year--;
}

bool timestamp_parse(const char *text, int64_t now, enum timestamp_direction direction, int64_t *when, GError **err)
{
    const struct tm today = local_fields(now);
    struct reading reading = {text, {.tm_year = today.tm_year, .tm_mon = today.tm_mon, .tm_mday = today.tm_mday}};
    const struct tm *fields = &reading.fields;
    const bool relative = skip(&reading, "now");
    int64_t offset = 0;

    if (!(relative ? scan_offset(&reading, &offset) : scan_date_and_time(&reading)))
        return error_set(err, ERR__BAD_INPUT,
                         "\"%s\" is not a time: write YYYY-MM-DD[THH:MM[:SS]], HH:MM or, say, now+2hours", text);
    if (relative) {
        *when = now + offset;
        return true;
    }
    fill_in_defaults(&reading, now, direction);
    if (!g_date_valid_dmy(fields->tm_mday, fields->tm_mon + 1, fields->tm_year + TM_FIRST_YEAR))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a date in the calendar", text);
    *when = to_seconds(reading.fields, reading.days_later);
    return true;
}

static char *format_with(const char *format, int64_t when)
{
    const struct tm fields = local_fields(when);
    char text[256];

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    return g_strndup(text, strftime(text, sizeof text, format, &fields));
#pragma GCC diagnostic pop
}

static const char *relative_format(int64_t days)
{
    if (days == -1)
        return "Ystday %H:%M";
    if (days == 0)
        return "%H:%M:%S";
    if (days == 1)
        return "Tomorr %H:%M";
    if (days < -365 || days > 365)
        return "%-d %b %Y";
    return days < 0 || days > 6 ? "%-d %b %H:%M" : "%a %H:%M";
}

char *timestamp_format(int64_t when, int64_t now)
{
    const char *format = g_getenv("SLURM_TIME_FORMAT");

    if (g_strcmp0(format, "relative") == 0)
        return format_with(relative_format(days_from(now, local_fields(when))), when);
    return format_with(format && strchr(format, '%') ? format : STANDARD_FORMAT, when);
}

char *timestamp_format_standard(int64_t when)
{
    return format_with(STANDARD_FORMAT, when);
}

char *timestamp_format_in_zone(GTimeZone *zone, int64_t when)
{
    const int64_t last_second_of_9999 = 253402300799;
    if (zone)
        when += g_time_zone_get_offset(zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, when));
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(CLAMP(when, 0, last_second_of_9999));
    return g_strdup_printf("%04d-%02d-%02dT%02d:%02d:%02d", g_date_time_get_year(time), g_date_time_get_month(time),
                           g_date_time_get_day_of_month(time), g_date_time_get_hour(time), g_date_time_get_minute(time),
                           g_date_time_get_second(time));
}
