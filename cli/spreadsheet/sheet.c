#include "cli/spreadsheet/sheet.h"

#include <string.h>

#include "common/base/each.h"
#include "common/text/list.h"

#define DELIMITERS ",;\t"
#define NO_BREAK_SPACE "\xC2\xA0"

struct scanner {
    const char *rest;
    unsigned line; /* at which the rest begins */
    char delimiter;
};

static bool scan_quoted(struct scanner *in, GString *cell, GError **err)
{
    for (in->rest++; *in->rest != '"' || in->rest[1] == '"'; in->rest += *in->rest == '"' ? 2 : 1) {
        if (!*in->rest)
            return error_set(err, ERR__BAD_INPUT, "a quotation mark is never closed");
        in->line += *in->rest == '\n';
        g_string_append_c(cell, *in->rest);
    }
    in->rest++;
    return true;
}

static char *scan_cell(struct scanner *in, GError **err)
{
    g_autoptr(GString) cell = g_string_new(NULL);

    in->rest += strspn(in->rest, " ");
    if (*in->rest == '"' && !scan_quoted(in, cell, err))
        return NULL;
    size_t length = strcspn(in->rest, (char[]){in->delimiter, '\n', '\r', '\0'});
    g_string_append_len(cell, in->rest, (gssize)length);
    in->rest += length;
    g_string_replace(cell, NO_BREAK_SPACE, " ", 0);
    return g_strstrip(g_string_free(g_steal_pointer(&cell), false));
}

/* The caller owns the cells. */
static GPtrArray *scan_row(struct scanner *in, GError **err)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    char after;

    do {
        char *cell = scan_cell(in, err);
        if (!cell)
            return NULL;
        g_ptr_array_add(cells, cell);
        if (cells->len > SHEET_MAX_COLUMNS) {
            error_set(err, ERR__TOO_LARGE, "the row has more than %d cells", SHEET_MAX_COLUMNS);
            return NULL;
        }
        after = *in->rest;
        in->rest += after != '\0';
    } while (after == in->delimiter);
    in->line++;
    return g_steal_pointer(&cells);
}

/* -1 if it is none of them. */
static int column_of(const char *heading, const char *const *columns)
{
    g_autoptr(GString) plain = g_string_new(NULL);

    for (; *heading && !strchr("([", *heading); heading++)
        if (g_ascii_isalnum(*heading))
            g_string_append_c(plain, *heading);
    for (int column = 0; columns[column]; column++)
        if (list_contains_any_case(columns[column], plain->str))
            return column;
    return -1;
}

static bool is_header(const GPtrArray *cells, const char *const *columns)
{
    bool has_first = false, has_other = false;

    EACH_ITEM (const char, heading, cells) {
        has_first |= column_of(heading, columns) == 0;
        has_other |= column_of(heading, columns) > 0;
    }
    return has_first && has_other;
}

/* Leaves the scanner after the header, with its delimiter. The caller owns the headings. NULL if there is none. */
static GPtrArray *find_header(struct scanner *in, const char *const *columns)
{
    for (; *in->rest && in->line <= SHEET_MAX_TITLE_LINES; in->line++) {
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            struct scanner trial = {in->rest, in->line, *delimiter};
            g_autoptr(GPtrArray) cells = scan_row(&trial, NULL);

            if (cells && is_header(cells, columns)) {
                *in = trial;
                return g_steal_pointer(&cells);
            }
        }
        in->rest += strcspn(in->rest, "\r\n");
        in->rest += *in->rest != '\0';
    }
    return NULL;
}

bool sheet_has_header(const char *text, const char *const *columns)
{
    g_autoptr(GPtrArray) headings = find_header(&(struct scanner){text, 1}, columns);

    return headings != NULL;
}

struct reading {
    struct sheet *sheet;
    arena *pool;
    size_t column_count;
    int places[SHEET_MAX_COLUMNS]; /* the column of each cell in a row, or -1 */
    size_t width;                  /* up to the last heading */
};

static bool place_columns(struct reading *work, const GPtrArray *headings, const char *const *columns, GError **err)
{
    g_autoptr(GPtrArray) unused = g_ptr_array_new();

    work->sheet->has_column = ARENA_NEW(work->pool, bool, work->column_count);
    for (size_t i = 0; i < headings->len; i++) {
        char *heading = headings->pdata[i];
        int column = work->places[i] = column_of(heading, columns);

        if (column >= 0 && work->sheet->has_column[column])
            return error_set(err, ERR__BAD_INPUT, "two columns give the %.*s: rename or remove \"%s\" or the other",
                             (int)strcspn(columns[column], ","), columns[column], heading);
        if (column >= 0)
            work->sheet->has_column[column] = true;
        else if (*heading)
            g_ptr_array_add(unused, heading);
        work->width = *heading ? i + 1 : work->width;
    }
    work->sheet->unused = unused->len ? arena_adopt(work->pool, list_join(unused)) : NULL;
    return true;
}

static bool add_row(const struct reading *work, const GPtrArray *cells, unsigned line, GError **err)
{
    struct sheet *sheet = work->sheet;
    struct sheet_row row = {line, ARENA_NEW(work->pool, const char *, work->column_count)};
    bool is_blank = true;

    for (size_t i = 0; i < cells->len; i++) {
        const char *cell = cells->pdata[i];

        if (*cell && i >= work->width)
            return error_set(err, ERR__BAD_INPUT, "\"%.40s\" is under no heading: quote a cell that holds a \"%c\"",
                             cell, sheet->delimiter);
        if (*cell && work->places[i] >= 0) {
            row.cells[work->places[i]] = arena_strdup(work->pool, cell);
            is_blank = false;
        }
    }
    if (!is_blank) {
        sheet->rows = arena_grow(work->pool, sheet->rows, sheet->count, sizeof row);
        sheet->rows[sheet->count++] = row;
    }
    return true;
}

struct sheet *sheet_read(const char *name, const char *text, const char *const *columns, arena *pool, GError **err)
{
    struct scanner in = {text, 1};
    g_autoptr(GPtrArray) headings = find_header(&in, columns);
    struct reading work = {ARENA_NEW(pool, struct sheet, 1), pool, g_strv_length((char **)columns)};
    unsigned line = in.line - 1;

    if (!headings) {
        error_set(err, ERR__BAD_INPUT, "%s has no header row with the columns %.*s and, for example, %.*s", name,
                  (int)strcspn(columns[0], ","), columns[0], (int)strcspn(columns[1], ","), columns[1]);
        return NULL;
    }
    work.sheet->delimiter = in.delimiter;
    bool is_sound = place_columns(&work, headings, columns, err);
    while (is_sound && *in.rest) {
        line = in.line;
        g_autoptr(GPtrArray) cells = scan_row(&in, err);
        is_sound = cells && add_row(&work, cells, line, err);
    }
    if (!is_sound)
        error_prefix(err, "%s:%u", name, line);
    return is_sound ? work.sheet : NULL;
}
