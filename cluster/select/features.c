/* As in Slurm, & and | have one precedence and are read from left to right. Inside square brackets, | means that all
 * of the job's nodes must match the same side. */
#include "cluster/select/features.h"

#include <string.h>

#include "common/text/list.h"
#include "common/text/number.h"

#define MAX_DEPTH 16
#define MAX_TERMS 256

struct parser {
    const struct machine *machine;
    const char *expression;
    const char *at;
    struct shape *shape;
    unsigned depth;
    unsigned terms;
    GPtrArray *alternatives; /* from square brackets */
};

static bitmap *parse_list(struct parser *parser, bool bracketed, GError **err);

static bitmap *refuse(const struct parser *parser, const char *reason, GError **err)
{
    error_set(err, ERR__INVALID_FEATURE, "constraint \"%.200s\" %s", parser->expression, reason);
    return NULL;
}

static bitmap *all_nodes(const struct machine *machine)
{
    bitmap *nodes = bitmap_new(machine->node_count);
    bitmap_set_all(nodes);
    return nodes;
}

static bitmap *parse_name(struct parser *parser, GError **err)
{
    size_t length = strcspn(parser->at, "&|,()[]* ");
    if (length == 0)
        return refuse(parser, "lacks a feature's name", err);
    g_autofree char *name = g_strndup(parser->at, length);
    parser->at += length;

    g_autoptr(bitmap) nodes = bitmap_new(parser->machine->node_count);
    for (size_t i = 0; i < parser->machine->node_count; i++)
        if (list_contains(parser->machine->nodes[i].conf->features, name))
            bitmap_set(nodes, i);
    if (!bitmap_is_empty(nodes))
        return g_steal_pointer(&nodes);
    error_set(err, ERR__INVALID_FEATURE, "no node has the feature \"%s\"", name);
    return NULL;
}

static bitmap *parse_group(struct parser *parser, GError **err)
{
    bool bracketed = *parser->at++ == '[';
    if (++parser->depth > MAX_DEPTH)
        return refuse(parser, "is nested more than " G_STRINGIFY(MAX_DEPTH) " deep", err);
    if (bracketed && (parser->depth > 1 || parser->alternatives->len))
        return refuse(parser, "may have only one pair of square brackets, at the top", err);
    g_autoptr(bitmap) nodes = parse_list(parser, bracketed, err);
    if (!nodes)
        return NULL;
    if (*parser->at != (bracketed ? ']' : ')'))
        return refuse(parser, "lacks a closing bracket", err);
    parser->at++;
    parser->depth--;
    return g_steal_pointer(&nodes);
}

/* A count asks for that many matching nodes, and leaves the others free to be anything. */
static bitmap *parse_term(struct parser *parser, GError **err)
{
    if (++parser->terms > MAX_TERMS)
        return refuse(parser, "has more than " G_STRINGIFY(MAX_TERMS) " terms", err);
    bool is_group = *parser->at == '(' || *parser->at == '[';
    g_autoptr(bitmap) nodes = is_group ? parse_group(parser, err) : parse_name(parser, err);
    if (!nodes || *parser->at != '*')
        return g_steal_pointer(&nodes);

    uint64_t count;
    parser->at++;
    if (!number_scan(&parser->at, &count) || count == 0 || count > INT32_MAX)
        return refuse(parser, "lacks a count after *", err);
    struct quota quota = {.nodes = g_steal_pointer(&nodes), .count = count};
    g_array_append_val(parser->shape->quotas, quota);
    return all_nodes(parser->machine);
}

static bitmap *parse_list(struct parser *parser, bool bracketed, GError **err)
{
    g_autoptr(bitmap) nodes = parse_term(parser, err);
    g_autoptr(bitmap) earlier_sides = bitmap_new(parser->machine->node_count);
    while (nodes && *parser->at && strchr("&|,", *parser->at)) {
        bool either = *parser->at++ == '|';
        g_autoptr(bitmap) next = parse_term(parser, err);
        if (!next)
            return NULL;
        if (either && bracketed) {
            bitmap_or(earlier_sides, nodes);
            g_ptr_array_add(parser->alternatives, nodes);
            nodes = g_steal_pointer(&next);
        } else {
            (either ? bitmap_or : bitmap_and)(nodes, next);
        }
    }
    if (nodes && bracketed) {
        g_ptr_array_add(parser->alternatives, bitmap_copy(nodes));
        bitmap_or(nodes, earlier_sides);
    }
    return g_steal_pointer(&nodes);
}

bool features_apply(const struct machine *machine, const char *expression, struct shape *shape, GError **err)
{
    g_autoptr(GPtrArray) alternatives = g_ptr_array_new_with_free_func((GDestroyNotify)bitmap_free);
    struct parser parser = {machine, expression, expression, shape, .alternatives = alternatives};
    g_autoptr(bitmap) nodes = expression ? parse_list(&parser, false, err) : all_nodes(machine);
    if (!nodes)
        return false;
    if (expression && *parser.at)
        return error_set(err, ERR__INVALID_FEATURE, "constraint \"%s\" makes no sense from \"%s\"", expression,
                         parser.at);

    EACH_ITEM (bitmap, alternative, alternatives) {
        bitmap_and(alternative, nodes);
        g_ptr_array_add(shape->choices, bitmap_copy(alternative));
    }
    if (alternatives->len == 0)
        g_ptr_array_add(shape->choices, g_steal_pointer(&nodes));
    return true;
}
