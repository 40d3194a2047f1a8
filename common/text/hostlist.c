/* Expanding, ordering and folding host lists. */
#include "common/text/hostlist.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/each.h"
#include "common/text/number.h"

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n"
#define MAX_DIGITS 18

/* "000x133" is a box between two corners, whose coordinates are digits and then letters. */
#define BOX_AXES 3
static const char coordinates[] = DIGITS G_CSET_A_2_Z;

struct range {
    uint64_t first;
    uint64_t last;
    int width;
    const char *corners; /* of a box, whose places are numbered from first to last; else NULL */
};

/* A pattern is a row of pieces, each some literal text and then, unless it is the last, ranges in brackets. */
struct piece {
    char *literal;
    GArray *ranges;
};

static void piece_free(void *data)
{
    struct piece *piece = data;

    g_free(piece->literal);
    g_array_unref(piece->ranges);
    g_free(piece);
}

static int side_of(const char *corners, size_t axis)
{
    return (int)(strchr(coordinates, corners[BOX_AXES + 1 + axis]) - strchr(coordinates, corners[axis])) + 1;
}

static bool scan_box(const char **cursor, struct range *range, GError **err)
{
    uint64_t places = 1;

    for (size_t axis = 0; axis < BOX_AXES; axis++)
        places *= MAX(0, side_of(*cursor, axis));
    *range = (struct range){.last = places - 1, .corners = *cursor};
    *cursor += 2 * BOX_AXES + 1;
    return places > 0 || error_set(err, ERR__BAD_INPUT, "a box runs backwards");
}

static void append_place(GString *name, const char *corners, uint64_t number)
{
    char place[BOX_AXES];

    for (size_t axis = BOX_AXES; axis-- > 0; number /= side_of(corners, axis))
        place[axis] = strchr(coordinates, corners[axis])[number % side_of(corners, axis)];
    g_string_append_len(name, place, BOX_AXES);
}

static bool scan_range(const char **cursor, struct range *range, GError **err)
{
    if (strspn(*cursor, coordinates) == BOX_AXES && (*cursor)[BOX_AXES] == 'x' &&
        strspn(*cursor + BOX_AXES + 1, coordinates) == BOX_AXES)
        return scan_box(cursor, range, err);
    range->width = (int)MIN(strspn(*cursor, DIGITS), HOSTLIST_MAX_NAME_LENGTH + 1);
    if (!number_scan(cursor, &range->first))
        return error_set(err, ERR__BAD_INPUT, "brackets must hold numbers and ranges");
    range->last = range->first;
    if (**cursor != '-')
        return true;
    ++*cursor;
    if (!number_scan(cursor, &range->last))
        return error_set(err, ERR__BAD_INPUT, "a range lacks its end");
    return range->first <= range->last || error_set(err, ERR__BAD_INPUT, "a range runs backwards");
}

/* Reads "[1-3,7]" and multiplies *count by how many numbers that is. A double cannot wrap around. */
static bool scan_brackets(const char **cursor, GArray *ranges, double *count, GError **err)
{
    double numbers = 0;

    do {
        struct range range = {0};

        ++*cursor;
        if (!scan_range(cursor, &range, err))
            return false;
        g_array_append_val(ranges, range);
        numbers += (double)(range.last - range.first) + 1;
    } while (**cursor == ',');
    if (**cursor != ']')
        return error_set(err, ERR__BAD_INPUT, "a bracket is not closed");
    ++*cursor;
    *count *= numbers;
    return true;
}

static bool scan_pattern(const char **cursor, GPtrArray *pieces, double *count, GError **err)
{
    while (pieces->len <= HOSTLIST_MAX_NAME_LENGTH) {
        const size_t length = strcspn(*cursor, "[]" SEPARATORS);
        struct piece *piece = g_new(struct piece, 1);

        *piece = (struct piece){g_strndup(*cursor, length), g_array_new(false, false, sizeof(struct range))};
        g_ptr_array_add(pieces, piece);
        *cursor += length;
        if (**cursor == ']')
            return error_set(err, ERR__BAD_INPUT, "a bracket is closed but not opened");
        if (**cursor != '[')
            return true;
        if (!scan_brackets(cursor, piece->ranges, count, err))
            return false;
    }
    return error_set(err, ERR__TOO_LARGE, "a name has more than %d ranges", HOSTLIST_MAX_NAME_LENGTH);
}

/* Adds every name that starts as name does and goes on with the pieces from index. */
static bool spell_out(const GPtrArray *pieces, size_t index, GString *name, GPtrArray *names, GError **err)
{
    const struct piece *piece = pieces->pdata[index];
    const size_t stem = g_string_append(name, piece->literal)->len;

    if (stem > HOSTLIST_MAX_NAME_LENGTH)
        return error_set(err, ERR__TOO_LARGE, "a name is longer than %d characters", HOSTLIST_MAX_NAME_LENGTH);
    if (piece->ranges->len == 0)
        g_ptr_array_add(names, g_strdup(name->str));
    for (size_t at = 0; at < piece->ranges->len; at++) {
        const struct range *range = &g_array_index(piece->ranges, struct range, at);

        for (uint64_t step = 0; step <= range->last - range->first; step++) {
            g_string_truncate(name, stem);
            if (range->corners)
                append_place(name, range->corners, step);
            else
                g_string_append_printf(name, "%0*" PRIu64, range->width, range->first + step);
            if (!spell_out(pieces, index + 1, name, names, err))
                return false;
        }
    }
    return true;
}

static bool expand_pattern(const char **cursor, GPtrArray *names, GError **err)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(piece_free);
    g_autoptr(GString) name = g_string_new(NULL);
    double count = 1;

    if (!scan_pattern(cursor, pieces, &count, err))
        return false;
    if (names->len + count > HOSTLIST_MAX_NAMES)
        return error_set(err, ERR__TOO_LARGE, "it names more than %d hosts", HOSTLIST_MAX_NAMES);
    return spell_out(pieces, 0, name, names, err);
}

GPtrArray *hostlist_expand(const char *text, GError **err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (const char *cursor = text; *(cursor += strspn(cursor, SEPARATORS));) {
        if (!expand_pattern(&cursor, names, err)) {
            error_prefix(err, "host list \"%.200s\"", text);
            return NULL;
        }
    }
    return g_steal_pointer(&names);
}

int hostlist_compare(const char *left, const char *right)
{
    for (; *left && *right; left++, right++) {
        /* Of two numbers the shorter comes first, so names that are padded alike stay together. */
        const size_t left_digits = strspn(left, DIGITS);
        const size_t right_digits = strspn(right, DIGITS);

        if (left_digits > 0 && right_digits > 0 && left_digits != right_digits)
            return left_digits < right_digits ? -1 : 1;
        if (*left != *right)
            break;
    }
    return (unsigned char)*left - (unsigned char)*right;
}

static int compare_entries(const void *left, const void *right)
{
    return hostlist_compare(*(char *const *)left, *(char *const *)right);
}

void hostlist_sort(GPtrArray *names)
{
    g_ptr_array_sort(names, compare_entries);
}

/* A name, cut before the number that ends it. */
struct numbered {
    const char *name;
    size_t stem;
    int width; /* 0 if there is no such number */
    uint64_t number;
};

static struct numbered numbered_at(const GPtrArray *names, size_t index)
{
    struct numbered host = {.name = names->pdata[index]};

    host.stem = strlen(host.name);
    for (; host.stem > 0 && host.width < MAX_DIGITS && g_ascii_isdigit(host.name[host.stem - 1]); host.stem--)
        host.width++;
    host.number = g_ascii_strtoull(host.name + host.stem, NULL, 10);
    return host;
}

static bool share_brackets(struct numbered left, struct numbered right)
{
    return left.width > 0 && right.width > 0 && left.stem == right.stem &&
           strncmp(left.name, right.name, left.stem) == 0;
}

/* Whether a range that starts at first spells host that many steps later. */
static bool continues_range(struct numbered first, struct numbered host, size_t steps)
{
    const bool padded = host.width > 1 && host.name[host.stem] == '0';

    return host.number == first.number + steps && (host.width == first.width || (host.width > first.width && !padded));
}

/* Appends the names from start to end, which share a stem, as that stem and ranges. */
static void append_brackets(GString *text, const GPtrArray *names, size_t start, size_t end)
{
    const struct numbered head = numbered_at(names, start);

    g_string_append_len(text, head.name, (gssize)head.stem);
    for (size_t at = start, next = 0; at < end; at = next) {
        const struct numbered first = numbered_at(names, at);

        for (next = at + 1; next < end && continues_range(first, numbered_at(names, next), next - at);)
            next++;
        g_string_append_printf(text, "%c%s", at == start ? '[' : ',', first.name + head.stem);
        if (next > at + 1)
            g_string_append_printf(text, "-%s", (const char *)names->pdata[next - 1] + head.stem);
    }
    g_string_append_c(text, ']');
}

char *hostlist_fold(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);

    for (size_t start = 0, end = 0; start < names->len; start = end) {
        const struct numbered head = numbered_at(names, start);

        for (end = start + 1; end < names->len && share_brackets(head, numbered_at(names, end));)
            end++;
        if (start > 0)
            g_string_append_c(text, ',');
        if (end == start + 1)
            g_string_append(text, head.name);
        else
            append_brackets(text, names, start, end);
    }
    return g_string_free(text, false);
}

char *hostlist_fold_sorted(const GPtrArray *names)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(names->len);

    EACH_ITEM (char, name, names)
        g_ptr_array_add(sorted, name);
    hostlist_sort(sorted);
    return hostlist_fold(sorted);
}
