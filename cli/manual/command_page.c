#include "cli/manual/command_page.h"

#include <string.h>

#include "cli/manual/markup.h"
#include "cli/option/help.h"
#include "common/client/table/json.h"

/* "--a|b" becomes "--a, --b". */
static const char *respell(const char *list, const char *separator, const char *joint, arena *pool)
{
    GString *text = g_string_new(list);

    g_string_replace(text, separator, joint, 0);
    return arena_adopt(pool, g_string_free(text, false));
}

static const char *sentence(const char *help, arena *pool)
{
    return arena_printf(pool, "%s%s", help, g_str_has_suffix(help, ".") ? "" : ".");
}

static const char *explain_option(const struct option_syntax *syntax, const struct option_row *row, arena *pool)
{
    GString *text = g_string_new(sentence(row->help, pool));
    const char *aliases = strchr(row->name, '|');
    const char *lead = " Default from ";

    if (aliases)
        g_string_append_printf(text, " Also `--%s`.", respell(aliases + 1, "|", "` or `--", pool));
    for (char **variable = option_variables(syntax, row, pool); *variable; variable++, lead = " or ")
        g_string_append_printf(text, "%s`%s`%s", lead, *variable, variable[1] ? "" : ".");
    return arena_adopt(pool, g_string_free(text, false));
}

static void add_options(GString *page, const struct option_syntax *syntax, arena *pool)
{
    EACH_OPTION (table, row, syntax) {
        g_autofree char *spelling = help_spell(row);

        if (help_lists(syntax, row))
            markup_entry(page, row->letter ? arena_printf(pool, "-%c, %s", row->letter, spelling) : spelling,
                         explain_option(syntax, row, pool));
    }
}

static void add_lacking(GString *page, const char *lacking, arena *pool)
{
    g_auto(GStrv) names = g_strsplit(lacking, ",", -1);

    g_string_append(page, "These options of Slurm's are refused:");
    for (char **name = names; *name; name++)
        markup_markdown(page, arena_printf(pool, " `--%.*s`%s", (int)strcspn(*name, "/"), *name, name[1] ? "," : "."));
    g_string_append(page, "\n\n");
}

static void add_forms(GString *page, const struct vocabulary *words)
{
    arena *pool = words->pool;

    g_string_append(page, "# COMMANDS\n\n");
    for (const struct form *form = words->forms; form < words->forms + words->n_forms; form++) {
        const char *help = sentence(form->help, pool);

        if (form->keys)
            help = arena_printf(pool, "%s It takes `%s`.", help, respell(form->keys, ",", "`, `", pool));
        markup_entry(page, form->usage, help);
    }
}

static void add_columns(GString *page, const char *letter, const char *name, const char *heading, const char *key)
{
    g_autofree char *line = g_strdup_printf("%-2s %-20s %-19s %s", letter, name, heading, key);

    g_string_append_printf(page, "%s\n", g_strchomp(line));
}

static void add_fields(GString *page, const struct field_list *list, bool has_json, arena *pool)
{
    if (list->subject)
        g_string_append_printf(page, "## Of %s\n\n", list->subject);
    add_columns(g_string_append(page, "```\n"), "", "NAME", "HEADING", has_json ? "KEY IN JSON" : "");
    for (const struct field *field = list->fields; field->name; field++) {
        const bool in_text = field->place != FIELD_IN_JSON;

        if (in_text || has_json)
            add_columns(page, field->letter ? arena_printf(pool, "%%%c", field->letter) : "",
                        in_text ? field->name : "", in_text && field->header ? field->header : "",
                        has_json ? json_key_of(field, pool) : "");
    }
    g_string_append(page, "```\n\n");
}

static bool takes_json(const struct option_syntax *syntax)
{
    EACH_OPTION (table, row, syntax)
        if (g_str_equal(row->name, "json"))
            return true;
    return false;
}

static void add_reference(GString *page, const struct option_syntax *syntax, arena *pool)
{
    const struct vocabulary *words = vocabulary_of(syntax, pool);

    if (words->n_forms)
        add_forms(page, words);
    g_string_append(page, "# OPTIONS\n\n");
    add_options(page, syntax, pool);
    markup_entry(page, "--help, --usage, --version", "list the options, list them in brief, or show the version.");
    if (syntax->lacking)
        add_lacking(page, syntax->lacking, pool);
    for (const struct form *form = words->forms; form < words->forms + words->n_forms; form++) {
        if (!form->syntax || !form->syntax->tables[0].rows)
            continue;
        g_string_append_printf(page, "## Of %.*s\n\n", (int)strcspn(form->usage, " "), form->usage);
        add_options(page, form->syntax, pool);
    }
    if (words->n_field_lists)
        g_string_append(page, "# FIELDS\n\n");
    for (size_t i = 0; i < words->n_field_lists; i++)
        add_fields(page, &words->field_lists[i], takes_json(syntax), pool);
}

void command_page_write(GString *page, const struct command *command, const char *written, arena *pool)
{
    const struct option_syntax *syntax = command->syntax;
    g_autofree char *name = command_title(command, "-");
    g_autofree char *typed = command_title(command, " ");
    const char *description_end = strstr(written, "\n# ");
    const char *rest = description_end ? description_end + 1 : written + strlen(written);

    g_string_append(page, "# NAME\n\n");
    markup_text(page, arena_printf(pool, "%s - %s", name, command->summary));
    g_string_append(page, "\n\n# SYNOPSIS\n\n");
    markup_usage(page, arena_printf(pool, "%s [OPTION...] %s", typed, syntax->operands ? syntax->operands : ""));
    g_string_append_len(g_string_append(page, "\n\n"), written, rest - written);
    add_reference(page, syntax, pool);
    g_string_append(page, rest);
}
