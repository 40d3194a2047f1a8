#include "common/job/cpu_bind.h"

#include <string.h>

#include "common/job/mask_list.h"

static const struct {
    const char *word;
    enum cpu_bind_kind kind;
} kinds[] = {
    {"no", CPU_BIND_NONE},         {"none", CPU_BIND_NONE},       {"rank", CPU_BIND_RANK},
    {"threads", CPU_BIND_THREADS}, {"thread", CPU_BIND_THREADS},  {"cores", CPU_BIND_CORES},
    {"core", CPU_BIND_CORES},      {"sockets", CPU_BIND_SOCKETS}, {"socket", CPU_BIND_SOCKETS},
    {"ldoms", CPU_BIND_DOMAINS},   {"ldom", CPU_BIND_DOMAINS},
};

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
    *bind = (struct cpu_bind){.masks = mask_list_new()};
    g_autofree char *words = text ? g_ascii_strdown(text, -1) : NULL;
    enum mask_notation notation = MASKS_IN_HEX;
    for (char *rest = words, *word; (word = strsep(&rest, ","));) {
        if (take_keyword(bind, word))
            continue;
        if (g_str_has_prefix(word, "map_cpu:") || g_str_has_prefix(word, "mask_cpu:")) {
            notation = g_str_has_prefix(word, "map") ? MASKS_BY_NUMBER : MASKS_IN_HEX;
            bind->kind = CPU_BIND_LISTED;
            word = strchr(word, ':') + 1;
        }
        if (bind->kind == CPU_BIND_LISTED
                ? !mask_list_add(bind->masks, word, notation, err)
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
