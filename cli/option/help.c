#include "cli/option/help.h"

#include <stdio.h>
#include <string.h>

#include "common/base/pb.h"
#include "common/base/version.h"

struct vocabulary *vocabulary_of(const struct option_syntax *syntax, arena *pool)
{
    struct vocabulary *words = ARENA_NEW(pool, struct vocabulary, 1);

    words->pool = pool;
    if (syntax->describe)
        syntax->describe(words);
    return words;
}

void vocabulary_add_form(struct vocabulary *words, struct form form)
{
    PB_ADD(words->pool, words, forms, form);
}

void vocabulary_add_fields(struct vocabulary *words, const char *subject, const struct field *fields)
{
    PB_ADD(words->pool, words, field_lists, ((struct field_list){subject, fields}));
}

enum {
    HELP_COLUMN = 32,
    FORM_WIDTH = 40,
    USAGE_WIDTH = 79,
};

char *help_spell(const struct option_row *row)
{
    int length = option_name_length(row);
    if (option_value_is_optional(row))
        return g_strdup_printf("--%.*s[=%s", length, row->name, row->value + 1);
    return g_strdup_printf("--%.*s%s%s", length, row->name, row->value ? "=" : "", row->value ? row->value : "");
}

bool help_lists(const struct option_syntax *syntax, const struct option_row *wanted)
{
    EACH_OPTION (table, row, syntax)
        if (g_str_equal(row->name, wanted->name))
            return row == wanted && row->help;
    return false;
}

static void print_entry(char letter, const char *spelling, const char *help)
{
    int width = letter ? printf("  -%c, %s", letter, spelling) : printf("      %s", spelling);
    if (width + 2 > HELP_COLUMN)
        printf("\n%*s%s\n", HELP_COLUMN, "", help);
    else
        printf("%*s%s\n", HELP_COLUMN - width, "", help);
}

void help_print_forms(const struct option_syntax *syntax)
{
    g_autoptr(arena) pool = arena_new();
    const struct vocabulary *words = vocabulary_of(syntax, pool);
    int width = 0;

    for (size_t i = 0; i < words->n_forms; i++)
        if (strlen(words->forms[i].usage) <= FORM_WIDTH)
            width = MAX(width, (int)strlen(words->forms[i].usage));
    for (const struct form *form = words->forms; form < words->forms + words->n_forms; form++) {
        const bool fits = (int)strlen(form->usage) <= width;

        printf("%s  %-*s%s%*s%s\n", form == words->forms ? "\nCommands:\n" : "", width, form->usage, fits ? "" : "\n",
               fits ? 2 : width + 4, "", form->help);
    }
}

void help_print(const struct option_syntax *syntax)
{
    printf("Usage: %s [OPTION...]%s%s\n%s\n\n", g_get_prgname(), syntax->operands ? " " : "",
           syntax->operands ? syntax->operands : "", syntax->summary);
    EACH_OPTION (table, row, syntax) {
        g_autofree char *spelling = help_spell(row);
        if (help_lists(syntax, row))
            print_entry(row->letter, spelling, row->help);
    }
    print_entry(0, "--help", "show this help");
    print_entry(0, "--usage", "show the options in brief");
    print_entry(0, "--version", "show the version");
    help_print_forms(syntax);
    if (syntax->epilogue)
        printf("\n%s\n", syntax->epilogue);
}

static void print_wrapped(const char *word, int *column)
{
    if (*column + 1 + (int)strlen(word) > USAGE_WIDTH)
        *column = printf("\n      ") - 1;
    *column += printf(" %s", word);
}

void help_print_usage(const struct option_syntax *syntax)
{
    int column = printf("Usage: %s", g_get_prgname());
    EACH_OPTION (table, row, syntax) {
        g_autofree char *spelling = help_spell(row);
        g_autofree char *word = g_strdup_printf("[%s]", spelling);
        if (help_lists(syntax, row))
            print_wrapped(word, &column);
    }
    if (syntax->operands)
        print_wrapped(syntax->operands, &column);
    putchar('\n');
}

/* MPI launchers choose how to call srun by the first two words. */
void help_print_version(void)
{
    puts("slurm " SLURM_RELEASE " (Skerry " SKERRY_VERSION ")");
}
