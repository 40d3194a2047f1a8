#include "cli/check/key_reference.h"

#include <stdio.h>

#include "common/base/each.h"
#include "common/conf/cgroup.h"
#include "common/conf/conf.h"
#include "common/conf/screen.h"
#include "common/text/list.h"

static void print_words(const struct setting_word *words)
{
    const char *separator = ". Values: ";
    for (const struct setting_word *word = words; word && word->text; word++) {
        printf("%s`%s`", separator, word->text);
        separator = ", ";
    }
}

static void print_table(const char *heading, const struct setting *table)
{
    printf("\n## %s\n\n| Key | Default | Meaning |\n|---|---|---|\n", heading);
    for (const struct setting *row = table; row->key; row++) {
        printf("| `%s`", row->key);
        if (row->alias)
            printf(" or `%s`", row->alias);
        fputs(" |", stdout);
        if (row->fallback && *row->fallback)
            printf(" `%s`%s%s", row->fallback, row->unit ? " " : "", row->unit ? row->unit : "");
        printf(" | %s", row->help ? row->help : "");
        print_words(row->words);
        puts(" |");
    }
}

static void print_unsupported_row(const struct unsupported_names *row)
{
    g_autoptr(GPtrArray) names = list_split(row->names);
    const char *separator = "";
    fputs("| ", stdout);
    if (row->key)
        printf("In `%s`: ", row->key);
    EACH_ITEM (const char, name, names) {
        printf("%s`%s`", separator, name);
        separator = ", ";
    }
    printf(" | %s%s%s |\n", screen_phrase(row->kind), row->advice ? ": " : "", row->advice ? row->advice : "");
}

static void print_unsupported(void)
{
    puts("\n## Slurm's other keys\n\n"
         "No daemon starts with one that *cannot be honoured*, unless its value asks for nothing, as `none` does. The "
         "others\n"
         "are [only reported](configuration.md#bringing-a-slurm-file).");
    for (const struct unsupported_place *place = unsupported_places; place->title; place++) {
        printf("\n### Others in %s\n\n| Keys, or a key's options | Each of these |\n|---|---|\n", place->title);
        for (const struct unsupported_names *row = place->rows; row->names; row++)
            print_unsupported_row(row);
    }
}

void key_reference_print(void)
{
    puts("# Configuration keys\n\n"
         "This page is the output of `skerry check --keys`: to change it, change the tables in `common/conf`.\n"
         "[configuration.md](configuration.md) describes the files.");
    print_table("The cluster", conf_settings);
    print_table("NodeName lines", node_settings);
    print_table("PartitionName lines", partition_settings);
    print_table("cgroup.conf", cgroup_settings);
    print_table("burst_buffer.conf", buffer_settings);
    print_unsupported();
}
