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

static bool parse_levels(const char *text, struct distribution *distribution)
{
    g_auto(GStrv) levels = g_strsplit(text, ":", 3);
    if (!levels[0] || !parse_over_nodes(levels[0], distribution))
        return false;
    for (char **level = levels + 1; *level; level++)
        if (!list_contains("block,*,cyclic,fcyclic", *level))
            return false;
    return true;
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
