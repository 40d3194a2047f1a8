/* Acts on scanned options, and on those that the environment sets. */
#include "cli/option/option.h"

#include <string.h>
#include <time.h>

#include "common/text/list.h"
#include "common/text/number.h"
#include "common/text/timestamp.h"

int option_name_length(const struct option_row *row)
{
    return (int)strcspn(row->name, "|");
}

bool option_value_is_optional(const struct option_row *row)
{
    return row->value && row->value[0] == '[' && g_str_has_suffix(row->value, "]") && !strchr(row->value + 1, '[');
}

static bool line_has(const struct option_line *line, const struct option_row *row)
{
    for (size_t i = 0; i < line->count; i++)
        if (line->given[i].row == row)
            return true;
    return false;
}

char **option_variables(const struct option_syntax *syntax, const struct option_row *row, arena *pool)
{
    g_auto(GStrv) names = g_strsplit(row->variable ? row->variable : "", "|", -1);
    char **variables = ARENA_NEW(pool, char *, g_strv_length(names) + 1), **next = variables;
    for (char **name = names; *name; name++)
        if (**name != '_' || syntax->variable_prefix)
            *next++ = arena_printf(pool, "%s%s", **name == '_' ? syntax->variable_prefix : "", *name);
    return variables;
}

/* The first of a row's variables that is set, or NULL. */
static const char *find_variable(const struct option_syntax *syntax, const struct option_row *row, arena *pool)
{
    char **variable = option_variables(syntax, row, pool);
    while (*variable && !g_getenv(*variable))
        variable++;
    return *variable;
}

struct option_line *option_scan_environment(const struct option_syntax *syntax, const struct option_line *line,
                                            arena *pool)
{
    struct option_line *found = ARENA_NEW(pool, struct option_line, 1);
    EACH_OPTION (table, row, syntax) {
        const char *variable = row->variable && !line_has(line, row) ? find_variable(syntax, row, pool) : NULL;
        if (!variable)
            continue;
        const char *value = g_getenv(variable);
        bool needs_value = row->value && !option_value_is_optional(row);
        if ((needs_value && !*value) || (!row->value && list_contains_any_case("0,no,false", value)))
            continue;
        found->given = arena_grow(pool, found->given, found->count, sizeof *found->given);
        found->given[found->count++] = (struct option_given){table, row, row->value && *value ? value : NULL, variable};
    }
    return found;
}

bool option_apply(const struct option_line *line, void *target, arena *pool, GError **err)
{
    for (size_t i = 0; i < line->count; i++) {
        const struct option_given *given = &line->given[i];
        const struct option_row *row = given->row;
        char *part = (char *)target + given->table->offset;
        if (row->set(&(struct option_use){row, given->value, part, part + row->offset, pool, given->variable}, err))
            continue;
        const char *flag = arena_printf(pool, "--%.*s", option_name_length(row), row->name);
        if (!strstr((*err)->message, flag))
            error_prefix(err, "Invalid %s specification", flag);
        return given->variable ? error_prefix(err, "%s", given->variable) : false;
    }
    return true;
}

char **option_parse(const struct option_syntax *syntax, char **arguments, void *target, arena *pool, GError **err)
{
    const struct option_line *line = option_scan(syntax, arguments, pool, err);
    if (!line)
        return NULL;
    if (line->operands[0] && !syntax->operands) {
        error_set(err, ERR__BAD_INPUT, "unexpected argument \"%s\"", line->operands[0]);
        return NULL;
    }
    if (!option_apply(option_scan_environment(syntax, line, pool), target, pool, err))
        return NULL;
    return option_apply(line, target, pool, err) ? line->operands : NULL;
}

bool option_flag(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    *(bool *)use->field = true;
    return true;
}

bool option_clear_flag(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    *(bool *)use->field = false;
    return true;
}

bool option_tally(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    ++*(unsigned *)use->field;
    return true;
}

bool option_text(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    *(const char **)use->field = use->value ? use->value : "";
    return true;
}

bool option_choice(const struct option_use *use, GError **err)
{
    const char *listed = use->row->value;
    size_t bracket = option_value_is_optional(use->row);
    g_autofree char *bare = g_strndup(listed + bracket, strlen(listed) - 2 * bracket);
    g_auto(GStrv) choices = g_strsplit(bare, "|", -1);
    if (!use->value || g_strv_contains((const char *const *)choices, use->value))
        return option_text(use, err);
    g_autofree char *wanted = g_strjoinv(" or ", choices);
    return error_set(err, ERR__BAD_INPUT, "it takes %s, not \"%s\"", wanted, use->value);
}

bool option_list(const struct option_use *use, GError **err)
{
    const char **list = use->field;
    if (!*list || !**list)
        return option_text(use, err);
    if (use->value)
        *list = arena_printf(use->pool, "%s,%s", *list, use->value);
    return true;
}

bool option_number(const struct option_use *use, GError **err)
{
    return number_parse_u32(use->value, 0, UINT32_MAX, use->field, err);
}

bool option_past_time(const struct option_use *use, GError **err)
{
    int64_t now = time(NULL);
    int64_t *when = use->field;

    if (!timestamp_parse(use->value, now, TIMESTAMP_PAST, when, err))
        return false;
    return *when <= now || error_set(err, ERR__BAD_INPUT, "\"%s\" is in the future", use->value);
}
