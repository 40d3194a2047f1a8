#include "common/policy/weights.h"

#include <math.h>
#include <string.h>

#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/number.h"

#define MAX_WEIGHT 1e12

/* Takes a suffix off text, and says how many of the resource's units it stands for. */
static double take_suffix(char *text, const char *resource)
{
    static const char suffixes[] = "KMGTP";
    size_t length = strlen(text);
    const char *suffix = length ? strchr(suffixes, g_ascii_toupper(text[length - 1])) : NULL;
    if (!suffix)
        return 1;
    text[length - 1] = '\0';
    return pow(1024, (double)(suffix - suffixes) + (tres_is_megabytes(resource) ? -1 : 1));
}

static bool parse_weight(arena *pool, char *text, struct weight *weight, GError **err)
{
    char *equals = strchr(text, '=');
    if (!equals)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not of the form RESOURCE=WEIGHT", text);
    *equals = '\0';
    weight->resource = tres_parse_name(pool, text, err);
    if (!weight->resource)
        return false;

    double units = take_suffix(equals + 1, weight->resource);
    if (!number_parse_decimal(equals + 1, -MAX_WEIGHT, MAX_WEIGHT, &weight->each, err))
        return error_prefix(err, "%s", weight->resource);
    weight->each /= units;
    return true;
}

bool weights_parse(arena *pool, const char *text, struct weights *weights, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(text);
    *weights = (struct weights){.items = ARENA_NEW(pool, struct weight, items->len)};
    EACH_ITEM (char, item, items)
        if (!parse_weight(pool, item, &weights->items[weights->count++], err))
            return false;
    return true;
}

static bool belongs_to_nodes(const char *resource)
{
    return g_str_equal(resource, "cpu") || g_str_equal(resource, "mem") || g_str_equal(resource, "node") ||
           g_str_has_prefix(resource, "gres/");
}

double weights_bill(struct weights weights, struct tres_list resources, bool largest_only)
{
    if (weights.count == 0)
        return (double)tres_count(resources, "cpu");

    double sum = 0;
    double largest = 0;
    for (size_t i = 0; i < weights.count; i++) {
        const char *resource = weights.items[i].resource;
        if (g_str_equal(resource, "billing"))
            continue;
        double cost = weights.items[i].each * (double)tres_count(resources, resource);
        if (largest_only && belongs_to_nodes(resource))
            largest = fmax(largest, cost);
        else
            sum += cost;
    }
    return fmax(sum + largest, 0);
}
