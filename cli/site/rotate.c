/* Each thing that can be rotated is a row here. What other hosts hold a copy of takes two steps, with the copying in
 * between: after the first, the old and the new both work. */
#include "cli/site/rotate.h"

#include <stdio.h>

#include "cli/site_setup/authority.h"
#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

const struct option_row rotate_options[] = {
    {"begin", 0, NULL, option_flag, offsetof(struct request, begins),
     "make the new, and leave the old working (the default)"},
    {"finish", 0, NULL, option_flag, offsetof(struct request, finishes),
     "withdraw the old, once every host has the new (by default too, if the bus is on loopback)"},
    {0},
};

typedef bool step(arena *pool, const struct bus_site *site, GError **err);

struct rotation {
    const char *name;
    step *begin;
    step *finish; /* NULL if one step is all; so is the next */
    bool (*has_begun)(arena *pool, const struct bus_site *site);
    const char *result;
};

static const struct rotation rotations[] = {
    {"logins", logins_begin_rotation, logins_finish_rotation, logins_are_rotating,
     "The bus has new logins, and refuses the old"},
    {"certificate", authority_renew_certificate, .result = "The bus's certificate is renewed"},
    {"authority", authority_begin_rotation, authority_finish_rotation, authority_is_rotating,
     "The bus has a new authority, key and certificate, and the old are withdrawn"},
    {0},
};

static bool is_chosen(const struct request *request, const struct rotation *row)
{
    return !*request->operands || g_strv_contains((const char **)request->operands, row->name);
}

static bool has_begun(const struct request *request, const struct rotation *row)
{
    return row->has_begun && row->has_begun(request->pool, &request->site);
}

static bool begins(const struct request *request)
{
    return request->begins || !request->finishes;
}

static bool check_request(const struct request *request, GError **err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    bool can_finish = false;

    for (const struct rotation *row = rotations; row->name; row++) {
        g_string_append_printf(names, "%s%s", names->len ? "," : "", row->name);
        can_finish |= is_chosen(request, row) && has_begun(request, row);
    }
    for (char **name = request->operands; *name; name++)
        if (!list_contains(names->str, *name))
            return error_set(err, ERR__BAD_INPUT, "cannot rotate \"%s\": choose from %s", *name, names->str) ||
                   suggest(err, *name, names->str);
    return begins(request) || can_finish ||
           error_set(err, ERR__NOT_FOUND, "cannot finish: no such rotation has begun in %s", request->site.logins);
}

/* Only a bus on loopback is certain to have no daemon on another host. */
static bool may_have_copies(const struct bus_site *site)
{
    g_autoptr(GPtrArray) hosts = list_split(site->host);

    EACH_ITEM (const char, host, hosts)
        if (!g_str_equal(host, "localhost") && !(g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host)))
            return true;
    return false;
}

static bool rotate(const struct request *request, const struct rotation *row, GError **err)
{
    const bool finishes = request->finishes || (!request->begins && !may_have_copies(&request->site));

    if (!begins(request) && !has_begun(request, row))
        return true;
    if (begins(request) && !row->begin(request->pool, &request->site, err))
        return false;
    if (row->finish && !finishes) {
        printf("The old %s will work until you run: skerry site rotate --finish %s\n", row->name, row->name);
        return true;
    }
    return (!row->finish || row->finish(request->pool, &request->site, err)) && puts(row->result) >= 0;
}

bool rotate_site(const struct request *request, GError **err)
{
    if (!check_request(request, err))
        return false;
    for (const struct rotation *row = rotations; row->name; row++)
        if (is_chosen(request, row) && !rotate(request, row, err))
            return error_prefix(err, "cannot rotate the %s", row->name);
    if (may_have_copies(&request->site))
        printf("Now copy %s to each host that has a copy of it, the bus's hosts first\n", request->site.logins);
    return true;
}
