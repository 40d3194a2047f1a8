#include "cli/report/accounting.h"

#include <grp.h>

#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/number.h"

bool option_parsable(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    *(enum print_style *)use->field = use->row->letter == 'p' ? PRINT_PARSABLE : PRINT_PARSABLE2;
    return true;
}

#define FIELD(member) offsetof(struct accounting_options, member)

const struct option_row accounting_option_rows[] = {
    {"clusters|cluster", 'M', "NAMES", option_list, FIELD(clusters), "these clusters, or all", "_CLUSTER"},
    {"federation", 0, NULL, option_flag, FIELD(federation), "every cluster of the federation", "_FEDERATION"},
    {"local", 0, NULL, option_flag, FIELD(local), "this cluster alone", "_LOCAL"},
    {"noheader", 'n', NULL, option_flag, FIELD(print.no_header), "leave out the header"},
    {"parsable", 'p', NULL, option_parsable, FIELD(print.style), "put | after each field"},
    {"parsable2", 'P', NULL, option_parsable, FIELD(print.style), "put | between fields"},
    {0},
};

bool accounting_names_every_cluster(const char *list)
{
    return list_contains_any_case(list, "all") || list_contains(list, "-1");
}

ClusterScope *accounting_scope(const struct accounting_options *options, const client *link, arena *pool)
{
    ClusterScope *scope = PB_NEW(pool, cluster_scope);
    bool by_default = list_contains_any_case(client_conf(link)->federation_parameters, "fed_display");

    PB_SET(scope, all, options->all_clusters || accounting_names_every_cluster(options->clusters));
    if (!scope->all)
        scope->names = list_split_in(pool, options->clusters, &scope->n_names);
    scope->local = client_local_cluster(link);
    PB_SET(scope, federation, (options->federation || by_default) && !options->local && !scope->all && !scope->n_names);
    return scope;
}

typedef bool number_reader(const char *text, int64_t *number, GError **err);

static bool read_number(const char *text, int64_t *number, GError **err)
{
    return number_parse_i64(text, 0, UINT32_MAX, number, err);
}

static bool read_group(const char *text, int64_t *gid, GError **err)
{
    if (read_number(text, gid, NULL))
        return true;
    const struct group *entry = getgrnam(text);
    if (!entry)
        return error_set(err, ERR__NOT_FOUND, "Invalid group id: \"%s\"", text);
    *gid = entry->gr_gid;
    return true;
}

static bool parse_each(number_reader *read, const char *list, int64_t **numbers, size_t *count, arena *pool,
                       GError **err)
{
    const char **items = list_split_in(pool, list, count);

    *numbers = ARENA_NEW(pool, int64_t, *count);
    for (size_t i = 0; i < *count; i++)
        if (!read(items[i], &(*numbers)[i], err))
            return false;
    return true;
}

bool accounting_parse_numbers(const char *list, int64_t **numbers, size_t *count, arena *pool, GError **err)
{
    return parse_each(read_number, list, numbers, count, pool, err);
}

bool accounting_parse_groups(const char *list, int64_t **gids, size_t *count, arena *pool, GError **err)
{
    return parse_each(read_group, list, gids, count, pool, err);
}

const char **accounting_parse_names(const char *list, size_t *count, arena *pool)
{
    g_autofree char *lower = list ? g_ascii_strdown(list, -1) : NULL;

    return list_split_in(pool, lower, count);
}
