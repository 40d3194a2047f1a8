#include "cli/submit/pbs.h"

#include <string.h>

#include "cli/command/command.h"
#include "cli/option/keyword.h"
#include "common/text/list.h"
#include "common/text/number.h"

struct translation {
    GPtrArray *words;
    arena *pool;
    const char *nodes; /* these two make the number of tasks */
    const char *tasks_per_node;
};

struct counterpart {
    const char *pbs;
    const char *slurm; /* what comes before the value; "" if sbatch does as much by default */
};

static const struct counterpart letters[] = {
    {"N", "--job-name="},
    {"A", "--account="},
    {"q", "--partition="},
    {"o", "--output="},
    {"e", "--error="},
    {"M", "--mail-user="},
    {"t", "--array="},
    {"J", "--array="},
    {"d", "--chdir="},
    {"w", "--chdir="},
    {"a", "--begin="},
    {"h", "--hold"},
    {"V", ""},
    {"v", "--export=ALL,"},
    {"j", ""},
    {"S", ""},
    {NULL},
};

static const struct counterpart resources[] = {
    {"walltime", "--time="},
    {"nodes", "--nodes="},
    {"select", "--nodes="},
    {"ppn", "--ntasks-per-node="},
    {"mpiprocs", "--ntasks-per-node="},
    {"ncpus", "--mincpus="},
    {"procs", "--ntasks="},
    {"mem", "--mem="},
    {"pmem", "--mem-per-cpu="},
    {"file", "--tmp="},
    {"gpus", "--gpus-per-node="},
    {"ngpus", "--gpus-per-node="},
    {"depend", "--dependency="},
    {NULL},
};

static const struct counterpart mail_events[] = {
    {"a", "--mail-type=FAIL"}, {"b", "--mail-type=BEGIN"}, {"e", "--mail-type=END"}, {"n", "--mail-type=NONE"}, {NULL},
};

static const struct counterpart reruns[] = {{"y", "--requeue"}, {"n", "--no-requeue"}, {NULL}};

static void add(struct translation *out, const struct counterpart *table, const char *name, const char *value)
{
    while (table->pbs && !g_str_equal(table->pbs, name))
        table++;
    if (!table->pbs)
        command_note("warning: ignoring \"%s\" in a #PBS line", name);
    else if (*table->slurm)
        g_ptr_array_add(out->words, arena_printf(out->pool, "%s%s", table->slurm, value));
}

static void add_resource(struct translation *out, const char *setting)
{
    struct keyword_pair pair = keyword_split(arena_strdup(out->pool, setting), out->pool);
    if (list_contains("nodes,select", pair.key))
        out->nodes = pair.value;
    if (list_contains("ppn,mpiprocs", pair.key))
        out->tasks_per_node = pair.value;
    add(out, resources, pair.key, pair.value ? pair.value : "");
}

/* "nodes=2:ppn=4,walltime=1:00:00": colons part settings too, but only after a count of nodes. */
static void add_resources(struct translation *out, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++) {
        bool is_chunk = g_str_has_prefix(*item, "nodes=") || g_str_has_prefix(*item, "select=");
        g_auto(GStrv) settings = g_strsplit(*item, ":", is_chunk ? -1 : 1);
        for (char **setting = settings; *setting; setting++)
            add_resource(out, *setting);
    }
}

static void add_option(struct translation *out, char letter, const char *value)
{
    if (letter == 'l' || letter == 'W') {
        add_resources(out, value);
    } else if (letter == 'm' || letter == 'r') {
        for (; *value; value++)
            add(out, letter == 'm' ? mail_events : reruns, (char[]){*value, '\0'}, "");
    } else {
        add(out, letters, (char[]){letter, '\0'}, value);
    }
}

static void add_task_count(struct translation *out)
{
    uint32_t nodes = 0;
    uint32_t each = 0;
    if (out->nodes && out->tasks_per_node && number_parse_u32(out->nodes, 1, UINT16_MAX, &nodes, NULL) &&
        number_parse_u32(out->tasks_per_node, 1, UINT16_MAX, &each, NULL))
        g_ptr_array_add(out->words, arena_printf(out->pool, "--ntasks=%u", nodes * each));
}

GPtrArray *pbs_translate(char **words, arena *pool)
{
    struct translation out = {g_ptr_array_new(), pool};
    while (*words) {
        const char *word = *words++;
        if (word[0] != '-' || word[1] == '\0')
            command_note("warning: ignoring \"%s\" in a #PBS line", word);
        else if (word[2] || !*words || strchr("hVIXzfn", word[1]))
            add_option(&out, word[1], word + 2);
        else
            add_option(&out, word[1], *words++);
    }
    add_task_count(&out);
    g_ptr_array_add(out.words, NULL);
    return out.words;
}
