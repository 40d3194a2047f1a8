#include "cli/option/help.h"

#include <stdio.h>
#include <string.h>

#include "common/base/version.h"

enum {
    HELP_COLUMN = 32,
    USAGE_WIDTH = 79,
};

/* "--chdir=DIR". The caller frees it. */
static char *spell(const struct option_row *row)
{
    int length = option_name_length(row);
    if (option_value_is_optional(row))
        return g_strdup_printf("--%.*s[=%s", length, row->name, row->value + 1);
    return g_strdup_printf("--%.*s%s%s", length, row->name, row->value ? "=" : "", row->value ? row->value : "");
}

static bool is_listed(const struct option_syntax *syntax, const struct option_row *wanted)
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

void help_print(const struct option_syntax *syntax)
{
    printf("Usage: %s [OPTION...]%s%s\n%s\n\n", g_get_prgname(), syntax->operands ? " " : "",
           syntax->operands ? syntax->operands : "", syntax->summary);
    EACH_OPTION (table, row, syntax) {
        g_autofree char *spelling = spell(row);
        if (is_listed(syntax, row))
            print_entry(row->letter, spelling, row->help);
    }
    print_entry(0, "--help", "show this help");
    print_entry(0, "--usage", "show the options in brief");
    print_entry(0, "--version", "show the version");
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
        g_autofree char *spelling = spell(row);
        g_autofree char *word = g_strdup_printf("[%s]", spelling);
        if (is_listed(syntax, row))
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
