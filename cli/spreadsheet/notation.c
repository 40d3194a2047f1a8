/* A cell is tried in each convention. What it shows of the file is the set of those in which it makes sense. */
#include "cli/spreadsheet/notation.h"

#include <stdlib.h>
#include <string.h>

#include "common/text/number.h"
#include "common/text/timestamp.h"

#define NARROW_NO_BREAK_SPACE "\xE2\x80\xAF"
#define TYPOGRAPHIC_APOSTROPHE "\xE2\x80\x99"

/* Each question has two answers, which are bits in a set. */
enum {
    FIRST = 1,  /* a decimal point; the day first */
    SECOND = 2, /* a decimal comma; the month first */
    EITHER = FIRST | SECOND
};

typedef bool cell_reader(const char *text, unsigned convention, double *value);

static bool read_number_as(const char *text, unsigned convention, double *value)
{
    const char *form = convention == FIRST ? "^(\\d*|[1-9]\\d{0,2}([, ']\\d{3})+)(\\.\\d+)?([eE]\\+?\\d+)?$"
                                           : "^(\\d*|[1-9]\\d{0,2}([. ']\\d{3})+)(,\\d+)?([eE]\\+?\\d+)?$";
    char mark = convention == FIRST ? '.' : ',';
    g_autoptr(GString) written = g_string_new(text);
    g_autoptr(GString) plain = g_string_new(NULL);

    g_string_replace(written, NARROW_NO_BREAK_SPACE, " ", 0);
    g_string_replace(written, TYPOGRAPHIC_APOSTROPHE, "'", 0);
    if (!g_regex_match_simple(form, written->str, G_REGEX_RAW, 0))
        return false;
    for (const char *at = written->str; *at; at++)
        if (*at == mark || g_ascii_isalnum(*at))
            g_string_append_c(plain, *at == mark ? '.' : *at);
    return number_parse_decimal(plain->str, 0, 1e15, value, NULL);
}

/* "1 Apr 2027" or "April 1, 2027". */
static bool read_worded_date(const char *text, unsigned *year, unsigned *month, unsigned *day)
{
    GDate date = {0};

    if (!g_regex_match_simple("^(\\d\\d?[ .-]+[a-z]+|[a-z]+\\.? \\d\\d?)[ ,.-]+\\d{4}$", text,
                              G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return false;
    g_date_set_parse(&date, text);
    if (!g_date_valid(&date))
        return false;
    *year = g_date_get_year(&date);
    *month = g_date_get_month(&date);
    *day = g_date_get_day(&date);
    return true;
}

/* Nobody who parts a date with points puts the month first. */
static bool read_date_as(const char *text, unsigned convention, double *value)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\d{1,4})([-/.])(\\d\\d?)\\2(\\d{1,4})(?=$|[ T])", text, G_REGEX_RAW, 0);
    bool is_numeric = g_strv_length(parts) >= 5;
    unsigned year = 0, month = 0, day = 0;
    int64_t when;

    if (is_numeric) {
        unsigned first = (unsigned)strtoul(parts[1], NULL, 10), second = (unsigned)strtoul(parts[3], NULL, 10),
                 third = (unsigned)strtoul(parts[4], NULL, 10);
        bool has_year_first = strlen(parts[1]) == 4, has_day_first = convention == FIRST || *parts[2] == '.';

        year = has_year_first ? first : third;
        month = has_year_first || has_day_first ? second : first;
        day = has_year_first ? third : has_day_first ? first : second;
    } else if (!read_worded_date(text, &year, &month, &day)) {
        return false;
    }
    g_autofree char *standard =
        g_strdup_printf("%u-%02u-%02u%s", year, month, day, is_numeric && parts[5] ? parts[5] : "");
    if (year <= 1970 || year > 2100 || !timestamp_parse(standard, 0, TIMESTAMP_PAST, &when, NULL))
        return false;
    *value = (double)when;
    return true;
}

/* The conventions in which the text makes sense, with its value in each. */
static unsigned try_both(cell_reader *read, const char *text, double values[EITHER])
{
    return (read(text, FIRST, &values[FIRST]) ? FIRST : 0) | (read(text, SECOND, &values[SECOND]) ? SECOND : 0);
}

static unsigned evidence_in(cell_reader *read, const char *text)
{
    double values[EITHER];
    unsigned possible = text ? try_both(read, text, values) : 0;

    return possible == EITHER ? 0 : possible;
}

void notation_note_number(struct notation *notation, const char *text)
{
    notation->decimal_marks |= evidence_in(read_number_as, text);
}

void notation_note_date(struct notation *notation, const char *text)
{
    notation->date_orders |= evidence_in(read_date_as, text);
}

void notation_note_delimiter(struct notation *notation, char delimiter)
{
    if (notation->decimal_marks == 0 && delimiter == ',')
        notation->decimal_marks = FIRST;
}

/* The convention to read a cell in: 0 if there is none, and EITHER if it is ambiguous. */
static unsigned settle(cell_reader *read, unsigned habit, const char *text, double values[EITHER])
{
    unsigned possible = try_both(read, text, values);

    if (possible != EITHER)
        return possible;
    if (values[FIRST] == values[SECOND])
        return FIRST;
    return habit ? habit : EITHER;
}

bool notation_read_number(const struct notation *notation, const char *text, double *value, GError **err)
{
    double values[EITHER];
    unsigned convention = settle(read_number_as, notation->decimal_marks, text, values);

    if (convention == 0)
        return error_set(err, ERR__BAD_INPUT, "\"%.40s\" is not a number of 0 or more", text);
    if (convention == EITHER)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" could mean %g or %g: write it without grouping its thousands",
                         text, values[FIRST], values[SECOND]);
    *value = values[convention];
    return true;
}

bool notation_read_date(const struct notation *notation, const char *text, int64_t *when, GError **err)
{
    double values[EITHER];
    unsigned convention = settle(read_date_as, notation->date_orders, text, values);

    if (convention == 0)
        return error_set(err, ERR__BAD_INPUT, "\"%.40s\" is not a date: write YYYY-MM-DD", text);
    if (convention == EITHER)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" could have the day or the month first: write YYYY-MM-DD", text);
    *when = (int64_t)values[convention];
    return true;
}
