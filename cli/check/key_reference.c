#include "cli/check/key_reference.h"

#include <stdio.h>

#include "common/base/each.h"
#include "common/conf/cgroup.h"
#include "common/conf/conf.h"
#include "common/conf/unsupported.h"
#include "common/text/list.h"

static void print_words(const struct setting_word *words)
{
    const char *separator = ". Values: ";
    for (const struct setting_word *word = words; word && word->text; word++) {
        if (word->value == WORD_UNUSED)
            continue;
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

static void print_foreign(void)
{
    puts("\n## Slurm's other keys\n\n| Keys | Each of these |\n|---|---|");
    for (const struct unsupported_keys *row = unsupported_keys; row->keys; row++) {
        g_autoptr(GPtrArray) keys = list_split(row->keys);
        const char *separator = "| ";
        EACH_ITEM (const char, key, keys) {
            if (setting_find(conf_settings, key))
                continue;
            printf("%s`%s`", separator, key);
            separator = ", ";
        }
        printf(" | %s%s%s |\n", unsupported_phrase(row->kind), row->advice ? ": " : "", row->advice ? row->advice : "");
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
    print_foreign();
}
