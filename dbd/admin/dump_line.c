/* Slurm writes values as they are, so a quote closes one only at the end of a field, and some colons are not
 * separators. Doubling a quote, which Slurm does not know, is kept for text that could not be written otherwise. */
#include "dbd/admin/dump_line.h"

#include <string.h>

#define BLANKS " \t"

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static bool ends_field(const char *at)
{
    return strchr(":#", *skip_blanks(at)) != NULL;
}

static const char *scan_quoted(arena *pool, const char **cursor, GError **err)
{
    g_autoptr(GString) value = g_string_new(NULL);
    const char quote = **cursor;

    for (const char *at = *cursor + 1; *at; at++) {
        if (*at == quote && at[1] == quote) {
            at++;
        } else if (*at == quote && ends_field(at + 1)) {
            *cursor = skip_blanks(at + 1);
            return arena_strdup(pool, value->str);
        }
        g_string_append_c(value, *at);
    }
    error_set(err, ERR__BAD_INPUT, "a value that opens with %c is not closed, or more follows it than a colon", quote);
    return NULL;
}

/* A colon goes on with the value in "MaxWall=1:00:00" and in "GrpTRES=gres/gpu:a100=2". */
static const char *scan_bare(arena *pool, const char **cursor, bool lists_resources)
{
    const char *start = *cursor;
    const char *at = start;
    bool in_typed_name = false;

    for (; *at && !(*at == '#' && at > start && strchr(BLANKS, at[-1])); at++) {
        if (*at == ':' && !in_typed_name && !g_ascii_isdigit(at[1]))
            break;
        if (*at == '/' || *at == '=')
            in_typed_name = lists_resources && *at == '/';
    }
    *cursor = at;
    return g_strchomp(arena_printf(pool, "%.*s", (int)(at - start), start));
}

static const char *scan_value(arena *pool, const char **cursor, bool lists_resources, GError **err)
{
    *cursor = skip_blanks(*cursor);
    return **cursor == '\'' || **cursor == '"' ? scan_quoted(pool, cursor, err)
                                               : scan_bare(pool, cursor, lists_resources);
}

static const char *scan_keyword(arena *pool, const char **cursor)
{
    const char *start = skip_blanks(*cursor);
    const size_t length = strspn(start, G_CSET_A_2_Z G_CSET_a_2_z);

    *cursor = skip_blanks(start + length);
    return arena_printf(pool, "%.*s", (int)length, start);
}

static Term *scan_term(arena *pool, const char **cursor, GError **err)
{
    const char *start = *cursor;
    Term *term = PB_NEW(pool, term);

    term->name = scan_keyword(pool, cursor);
    PB_SET(term, form, **cursor == '+' ? TERM__FORM__ADD : **cursor == '-' ? TERM__FORM__REMOVE : TERM__FORM__EQUAL);
    *cursor += term->form != TERM__FORM__EQUAL;
    if (!*term->name || **cursor != '=') {
        error_set(err, ERR__BAD_INPUT, "\"%.*s\" is not of the form NAME=VALUE", (int)MIN(strcspn(start, ":"), 80),
                  start);
        return NULL;
    }
    ++*cursor;
    term->value = scan_value(pool, cursor, strcasestr(term->name, "TRES") != NULL, err);
    return term->value ? term : NULL;
}

bool dump_line_parse(arena *pool, const char *text, struct dump_line *line, GError **err)
{
    const char *at = skip_blanks(text);

    *line = (struct dump_line){0};
    if (!*at || *at == '#')
        return true;
    line->title = scan_keyword(pool, &at);
    if (*at++ != '-' || !*line->title)
        return error_set(err, ERR__BAD_INPUT, "\"%.80s\" is not of the form TITLE - NAME[:OPTION...]", text);
    line->name = scan_value(pool, &at, false, err);
    while (line->name && *at == ':') {
        at = skip_blanks(at + 1);
        if (ends_field(at))
            continue;
        Term *term = scan_term(pool, &at, err);
        if (!term)
            return false;
        PB_ADD(pool, line, terms, term);
    }
    return line->name != NULL;
}

void dump_line_quote(GString *out, const char *text)
{
    const char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';

    g_string_append_c(out, quote);
    for (const char *at = text; *at; at++) {
        if (*at == quote)
            g_string_append_c(out, quote);
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, quote);
}
