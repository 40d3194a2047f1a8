/* Each thing that can be rotated is a row here. What other hosts hold a copy of takes two steps, with the copying in
 * between: after the first, the old and the new both work. */
#include "cli/site/rotate.h"

#include <stdio.h>

#include "cli/site_setup/authority.h"
#include "cli/site_setup/link.h"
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

const struct option_row hub_rotate_options[] = {
    {"begin", 0, NULL, option_flag, offsetof(struct request, begins),
     "make the new, and leave the old working (default, unless the hub and its sites are all here)"},
    {"finish", 0, NULL, option_flag, offsetof(struct request, finishes),
     "withdraw the old, once every site has joined its new invitation"},
    {0},
};

typedef bool step(arena *pool, const struct bus_site *site, GError **err);

struct rotation {
    const char *name;
    step *begin;
    step *finish; /* NULL if one step is all; so is the next */
    bool (*has_begun)(arena *pool, const struct bus_site *site);
    const char *result;
    bool is_on_card; /* so a site that has no card has none */
    const char *(*awaits)(arena *pool,
                          const struct bus_site *site); /* what others must do after the first step, if any */
};

static const struct rotation rotations[] = {
    {"logins", logins_begin_rotation, logins_finish_rotation, logins_are_rotating,
     "The bus has new logins, and refuses the old"},
    {"certificate", authority_renew_certificate, .result = "The bus's certificate is renewed"},
    {"authority", authority_begin_rotation, authority_finish_rotation, authority_is_rotating,
     "The bus has a new authority, key and certificate, and the old are withdrawn"},
    {"key", site_begin_key_rotation, site_finish_key_rotation, site_key_is_rotating,
     "The site has a new key, which its peers take up by themselves, and the old is withdrawn", true},
    {"link", link_begin_rotation, link_finish_rotation, link_is_rotating,
     "The link has a new key, and the old is withdrawn", true, link_awaits},
    {0},
};

static bool is_chosen(const struct request *request, const struct rotation *row)
{
    if (*request->operands)
        return g_strv_contains((const char **)request->operands, row->name);
    return !row->is_on_card || g_file_test(site_card_path(request->pool, &request->site), G_FILE_TEST_EXISTS);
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

/* A rotation in a copy of the folder would part its host from the others. */
static bool check_folder(const struct request *request, GError **err)
{
    for (const struct rotation *row = rotations; row->name; row++)
        if (row->is_on_card && is_chosen(request, row) &&
            !card_load(request->pool, site_card_path(request->pool, &request->site), err))
            return error_prefix(err, "cannot rotate the %s", row->name);
    return authority_check_key(request->pool, &request->site, err);
}

static bool is_loopback(const char *host)
{
    return g_str_equal(host, "localhost") || (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

/* Only a bus on loopback is certain to have no daemon on another host. */
static bool may_have_copies(const struct bus_site *site)
{
    g_autoptr(GPtrArray) hosts = list_split(site->host);

    EACH_ITEM (const char, host, hosts)
        if (!is_loopback(host))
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
    const char *awaited = row->awaits ? row->awaits(request->pool, &request->site) : NULL;
    if (awaited)
        return puts(awaited) >= 0;
    if (row->finish && !finishes) {
        printf("The old %s will work until you run: skerry site rotate --finish %s\n", row->name, row->name);
        return true;
    }
    return (!row->finish || row->finish(request->pool, &request->site, err)) && puts(row->result) >= 0;
}

bool rotate_site(const struct request *request, GError **err)
{
    if (!check_request(request, err) || !check_folder(request, err))
        return false;
    for (const struct rotation *row = rotations; row->name; row++)
        if (is_chosen(request, row) && !rotate(request, row, err))
            return error_prefix(err, "cannot rotate the %s", row->name);
    if (may_have_copies(&request->site))
        printf("Now copy %s to each host that has a copy of it, the bus's hosts first\n", request->site.logins);
    return true;
}

static bool hand_over(arena *pool, const char *folder, const struct invitation *invitation, bool *is_local,
                      GError **err)
{
    const char *path = hub_save_invitation(pool, folder, invitation, err);

    if (!path || !link_renew_local(pool, folder, invitation, is_local, err))
        return false;
    if (*is_local)
        printf("Site %s has joined again: if other hosts run its bus, copy its BusLogins to them\n", invitation->site);
    else
        printf("Site %s has to join again: send it %s\n", invitation->site, path);
    return true;
}

static bool begin_hub_rotation(arena *pool, const char *folder, bool *is_all_here, GError **err)
{
    const struct hub *hub = hub_load(pool, folder, err);
    g_autoptr(GPtrArray) invitations = hub ? hub_begin_rotation(pool, folder, err) : NULL;

    if (!invitations)
        return false;
    *is_all_here = is_loopback(hub->host);
    EACH_ITEM (const struct invitation, invitation, invitations) {
        bool is_local = false;
        if (!hand_over(pool, folder, invitation, &is_local, err))
            return false;
        *is_all_here &= is_local;
    }
    return true;
}

bool rotate_hub(const struct request *request, GError **err)
{
    const char *folder = request->operands[0];
    bool is_all_here = true;

    if (begins(request) && !begin_hub_rotation(request->pool, folder, &is_all_here, err))
        return false;
    if (!request->finishes && (request->begins || !is_all_here))
        return printf("The old key will work until you run: skerry hub rotate --finish %s\n", folder) >= 0;
    return hub_finish_rotation(request->pool, folder, err) &&
           puts("The hub has a new key, and refuses what the old one certified") >= 0;
}
