#include "common/job/cpu_bind.h"

#include <string.h>

#include "common/text/number.h"

enum {
    MOST_CPUS = 8192,
    MOST_MASKS = 65536
};

static const struct {
    const char *word;
    enum cpu_bind_kind kind;
} kinds[] = {
    {"no", CPU_BIND_NONE},         {"none", CPU_BIND_NONE},       {"rank", CPU_BIND_RANK},
    {"threads", CPU_BIND_THREADS}, {"thread", CPU_BIND_THREADS},  {"cores", CPU_BIND_CORES},
    {"core", CPU_BIND_CORES},      {"sockets", CPU_BIND_SOCKETS}, {"socket", CPU_BIND_SOCKETS},
    {"ldoms", CPU_BIND_DOMAINS},   {"ldom", CPU_BIND_DOMAINS},
};

typedef char *(*mask_reader)(const char *item, GError **err);

static char *read_cpu_number(const char *item, GError **err)
{
    uint32_t cpu = 0;
    if (!number_parse_u32(item, 0, MOST_CPUS - 1, &cpu, err))
        return NULL;
    char *mask = g_strnfill(cpu / 4 + 1, '0');
    mask[0] = "1248"[cpu % 4];
    return mask;
}

static char *read_mask(const char *item, GError **err)
{
    const char *digits = g_str_has_prefix(item, "0x") ? item + 2 : item;
    size_t length = strlen(digits);
    if (strspn(digits, "0123456789abcdef") == length && strspn(digits, "0") < length && length <= MOST_CPUS / 4)
        return g_strdup(digits);
    error_set(err, ERR__BAD_INPUT, "\"%s\" is not a hexadecimal mask of CPUs", item);
    return NULL;
}

static bool add_masks(struct cpu_bind *bind, char *item, mask_reader reader, GError **err)
{
    uint32_t repeats = 1;
    const char *first = strsep(&item, "*");
    g_autofree char *mask = reader(first, err);
    if (!mask || (item && !number_parse_u32(item, 1, MOST_CPUS, &repeats, err)))
        return false;
    if (bind->masks->len + repeats > MOST_MASKS)
        return error_set(err, ERR__TOO_LARGE, "the list has more than %d items", MOST_MASKS);
    while (repeats--)
        g_ptr_array_add(bind->masks, g_ref_string_new_intern(mask));
    return true;
}

/* False if the word is not a keyword. */
static bool take_keyword(struct cpu_bind *bind, const char *word)
{
    if (g_strv_contains((const char *[]){"q", "quiet", "v", "verbose", NULL}, word)) {
        bind->verbose = word[0] == 'v';
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (strcmp(word, kinds[i].word) == 0) {
            bind->kind = kinds[i].kind;
            return true;
        }
    }
    return false;
}

bool cpu_bind_parse(const char *text, struct cpu_bind *bind, GError **err)
{
    *bind = (struct cpu_bind){.masks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ref_string_release)};
    g_autofree char *words = text ? g_ascii_strdown(text, -1) : NULL;
    mask_reader reader = NULL;
    for (char *rest = words, *word; (word = strsep(&rest, ","));) {
        if (take_keyword(bind, word))
            continue;
        if (g_str_has_prefix(word, "map_cpu:") || g_str_has_prefix(word, "mask_cpu:")) {
            reader = g_str_has_prefix(word, "map") ? read_cpu_number : read_mask;
            bind->kind = CPU_BIND_LISTED;
            word = strchr(word, ':') + 1;
        }
        if (reader ? !add_masks(bind, word, reader, err)
                   : !error_set(err, ERR__BAD_INPUT, "\"%s\" is not a kind of binding that Skerry has", word)) {
            cpu_bind_clear(bind);
            return false;
        }
    }
    return true;
}

void cpu_bind_clear(struct cpu_bind *bind)
{
    g_clear_pointer(&bind->masks, g_ptr_array_unref);
}
