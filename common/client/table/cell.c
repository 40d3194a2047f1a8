/* Making, comparing and wording cells. */
#include "common/client/table/cell.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/text/printable.h"
#include "common/text/size.h"
#include "common/text/timestamp.h"

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

struct cell cell_none(void)
{
    return (struct cell){CELL_NONE};
}

struct cell cell_text(const char *text)
{
    return text && *text ? (struct cell){CELL_TEXT, .text = text} : cell_none();
}

struct cell cell_number(int64_t number)
{
    return (struct cell){CELL_NUMBER, .number = number};
}

struct cell cell_limit(uint32_t count)
{
    return cell_number(count == UNLIMITED ? CELL_NO_LIMIT : count);
}

struct cell cell_decimal(double value, int places)
{
    return (struct cell){CELL_DECIMAL, .places = places, .decimal = value};
}

struct cell cell_flag(bool value)
{
    return (struct cell){CELL_FLAG, .number = value};
}

struct cell cell_time(int64_t when)
{
    return when ? (struct cell){CELL_TIME, .number = when} : cell_none();
}

struct cell cell_seconds(int64_t seconds)
{
    return (struct cell){CELL_DURATION, .number = seconds};
}

struct cell cell_minutes(uint32_t minutes)
{
    return cell_seconds(minutes == UNLIMITED ? CELL_NO_LIMIT : (int64_t)minutes * 60);
}

struct cell cell_megabytes(uint64_t megabytes)
{
    return (struct cell){CELL_SIZE, .number = (int64_t)megabytes};
}

struct cell cell_worded(struct cell cell, const char *text)
{
    cell.text = text;
    return cell;
}

struct cell cell_natural(const char *text, arena *pool)
{
    GString *key = g_string_new(NULL);

    while (text && *text) {
        uint64_t number;

        if (number_scan(&text, &number))
            g_string_append_printf(key, "%020" PRIu64, number);
        else
            g_string_append_c(key, *text++);
    }
    return cell_text(arena_adopt(pool, g_string_free(key, false)));
}

int cell_compare(const struct cell *left, const struct cell *right)
{
    if (left->kind != right->kind || left->kind == CELL_NONE)
        return COMPARE(left->kind, right->kind);
    if (left->kind == CELL_TEXT)
        return strcmp(left->text, right->text);
    if (left->kind == CELL_DECIMAL)
        return COMPARE(left->decimal, right->decimal);
    return COMPARE(left->number, right->number);
}

static void append_and_free(GString *out, char *text)
{
    g_string_append(out, text);
    g_free(text);
}

static void append_number(GString *out, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];

    g_string_append_len(out, digits, snprintf(digits, sizeof digits, "%" PRId64, number));
}

void cell_append(GString *out, const struct cell *cell, enum duration_style durations, int64_t now)
{
    if (cell->text)
        printable_append(out, cell->text);
    else if (cell->kind == CELL_DECIMAL)
        g_string_append_printf(out, "%.*f", cell->places, cell->decimal);
    else if (cell->number == CELL_NO_LIMIT)
        g_string_append(out, "UNLIMITED");
    else if (cell->kind == CELL_TIME)
        append_and_free(out, timestamp_format(cell->number, now));
    else if (cell->kind == CELL_DURATION)
        append_and_free(out, duration_format(cell->number, durations));
    else if (cell->kind == CELL_SIZE)
        append_and_free(out, size_format_megabytes((uint64_t)cell->number));
    else if (cell->kind != CELL_NONE)
        append_number(out, cell->number);
}
