#include "common/job/distribution.h"

#include <string.h>

#include "common/text/list.h"
#include "common/text/number.h"

static bool parse_over_nodes(const char *word, struct distribution *distribution)
{
    if (g_str_has_prefix(word, "plane=")) {
        distribution->kind = DISTRIBUTION_PLANE;
        return number_parse_u32(word + strlen("plane="), 1, UINT16_MAX, &distribution->plane, NULL);
    }
    if (g_str_equal(word, "cyclic")) {
        distribution->kind = DISTRIBUTION_PLANE;
        distribution->plane = 1;
    } else if (g_str_equal(word, "arbitrary")) {
        distribution->kind = DISTRIBUTION_ARBITRARY;
    }
    return list_contains("block,*,cyclic,arbitrary", word);
}

static bool parse_cpu_order(const char *word, enum cpu_order *order)
{
    if (g_str_equal(word, "cyclic"))
        *order = CPU_ORDER_CYCLIC;
    else if (g_str_equal(word, "fcyclic"))
        *order = CPU_ORDER_FCYCLIC;
    return list_contains("block,*,cyclic,fcyclic", word);
}

static bool parse_levels(const char *text, struct distribution *distribution)
{
    g_auto(GStrv) levels = g_strsplit(text, ":", 3);
    if (!levels[0] || !parse_over_nodes(levels[0], distribution))
        return false;
    return !levels[1] || (parse_cpu_order(levels[1], &distribution->over_sockets) &&
                          (!levels[2] || parse_cpu_order(levels[2], &distribution->over_cores)));
}

bool distribution_parse(const char *text, struct distribution *distribution, GError **err)
{
    *distribution = (struct distribution){DISTRIBUTION_BLOCK};
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    g_auto(GStrv) parts = g_strsplit(lower, ",", 2);
    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "pack"))
            distribution->pack = true;
        else if (g_str_equal(*part, "nopack"))
            distribution->no_pack = true;
        else if (!parse_levels(*part, distribution))
            return error_set(err, ERR__BAD_INPUT, "\"%s\" is not block, cyclic, plane=SIZE or arbitrary", text);
    }
    return true;
}

struct card {
    uint32_t round;
    uint32_t group;
    uint32_t id;
};

static int as_dealt(const void *left, const void *right)
{
    const struct card *one = left, *other = right;
    if (one->round != other->round)
        return one->round < other->round ? -1 : 1;
    return (one->group > other->group) - (one->group < other->group);
}

void distribution_deal_cpus(uint32_t *ids, size_t count, uint32_t group_size, uint64_t per_turn)
{
    g_autoptr(GArray) cards = g_array_new(false, false, sizeof(struct card));
    g_autoptr(GArray) dealt = g_array_new(false, true, sizeof(uint32_t)); /* so far, for each group */
    for (size_t i = 0; i < count; i++) {
        uint32_t group = ids[i] / MAX(group_size, 1);
        g_array_set_size(dealt, MAX(dealt->len, group + 1));
        struct card card = {g_array_index(dealt, uint32_t, group)++ / MAX(per_turn, 1), group, ids[i]};
        g_array_append_val(cards, card);
    }
    g_array_sort(cards, as_dealt); /* which is stable */
    for (size_t i = 0; i < count; i++)
        ids[i] = g_array_index(cards, struct card, i).id;
}
