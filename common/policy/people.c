#include "common/policy/people.h"

#include <string.h>

#include "common/text/list.h"

#define ROOT "root"

/* One other site's part of the map. */
struct site {
    const UserMap *map;
    GHashTable *ours; /* by theirs */
    GHashTable *theirs;
};

struct people {
    const PeopleMap *map;
    GHashTable *sites;
    GHashTable *earlier; /* a set, like the next */
    GHashTable *taken;
};

static struct site *site_new(const UserMap *map)
{
    struct site *site = g_new(struct site, 1);

    *site = (struct site){map, g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < map->n_pairs; i++) {
        g_hash_table_insert(site->ours, (char *)map->pairs[i]->theirs, (char *)map->pairs[i]->ours);
        g_hash_table_insert(site->theirs, (char *)map->pairs[i]->ours, (char *)map->pairs[i]->theirs);
    }
    return site;
}

static void site_free(void *item)
{
    struct site *site = item;

    g_hash_table_unref(site->ours);
    g_hash_table_unref(site->theirs);
    g_free(site);
}

static GHashTable *set_of(const char *const *names, size_t count)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < count; i++)
        g_hash_table_add(set, (char *)names[i]);
    return set;
}

people *people_new(const PeopleMap *map)
{
    if (!map)
        return NULL;
    people *known = g_new(people, 1);

    *known = (people){map, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, site_free),
                      set_of(map->earlier, map->n_earlier), set_of(map->taken, map->n_taken)};
    for (size_t i = 0; i < map->n_sites; i++)
        g_hash_table_insert(known->sites, (char *)map->sites[i]->site, site_new(map->sites[i]));
    return known;
}

void people_free(people *known)
{
    if (!known)
        return;
    g_hash_table_unref(known->sites);
    g_hash_table_unref(known->earlier);
    g_hash_table_unref(known->taken);
    g_free(known);
}

static bool is_dbd_site(const people *known, const char *site)
{
    return g_str_equal(site, known->map->dbd_site);
}

/* A name, split at its last @ if what follows is a site. */
struct qualified {
    const char *login;
    const char *site; /* NULL if the name is all login */
};

static struct qualified split(const people *known, const char *name, arena *pool)
{
    const char *at = strrchr(name, '@');
    const char *site = at && at > name ? arena_adopt(pool, g_ascii_strdown(at + 1, -1)) : NULL;

    if (!site || !(is_dbd_site(known, site) || g_hash_table_contains(known->sites, site)))
        return (struct qualified){name};
    return (struct qualified){arena_printf(pool, "%.*s", (int)(at - name), name), site};
}

static const char *qualify(const char *login, const char *site, arena *pool)
{
    return arena_printf(pool, "%s@%s", login, site);
}

/* Whether it ends in another site's name, but for any number of times that of dbd's, and was not taken before. */
static bool names_other_site(const people *known, const char *name, arena *pool)
{
    struct qualified parts = split(known, name, pool);

    while (parts.site && is_dbd_site(known, parts.site))
        parts = split(known, parts.login, pool);
    return parts.site && !g_hash_table_contains(known->taken, name);
}

/* The login at dbd's site that the map gives to one of another site, or the other way round. "same" passes over a
 * name that a pair has on the far side, and nothing leads to or from root. */
static const char *counterpart(const struct site *site, const char *login, bool is_theirs)
{
    const char *found = g_hash_table_lookup(is_theirs ? site->ours : site->theirs, login);

    if (!found && site->map->same && !g_hash_table_contains(is_theirs ? site->theirs : site->ours, login))
        found = login;
    return found && !g_str_equal(found, ROOT) && !g_str_equal(login, ROOT) ? found : NULL;
}

/* "bob@south", or if that is taken "bob@@south", which commands never see. */
static const char *person_of_its_own(const people *known, const char *login, const char *site, arena *pool)
{
    const char *person = qualify(login, site, pool);

    return g_hash_table_contains(known->taken, person) ? arena_printf(pool, "%s@@%s", login, site) : person;
}

const char *people_with_login(const people *known, const char *site, const char *login, arena *pool)
{
    if (!known)
        return login;
    const struct site *other = g_hash_table_lookup(known->sites, site);
    const char *ours = is_dbd_site(known, site) ? login : other ? counterpart(other, login, true) : NULL;

    if (!ours)
        return person_of_its_own(known, login, site, pool);
    return names_other_site(known, ours, pool) ? qualify(ours, known->map->dbd_site, pool) : ours;
}

/* The login after which a person is named. */
static struct qualified namesake_of(const people *known, const char *person, arena *pool)
{
    if (!names_other_site(known, person, pool))
        return (struct qualified){person, known->map->dbd_site};
    struct qualified own = split(known, person, pool);

    if (g_str_has_suffix(own.login, "@") &&
        g_hash_table_contains(known->taken, arena_printf(pool, "%s%s", own.login, own.site)))
        own.login = arena_printf(pool, "%.*s", (int)strlen(own.login) - 1, own.login);
    return own;
}

const char *people_login_at(const people *known, const char *person, const char *site, arena *pool)
{
    if (!known)
        return person;
    const struct qualified own = namesake_of(known, person, pool);
    const struct site *other = g_hash_table_lookup(known->sites, site);

    if (g_str_equal(own.site, site))
        return other && counterpart(other, own.login, true) ? NULL : own.login;
    return other && is_dbd_site(known, own.site) ? counterpart(other, own.login, false) : NULL;
}

bool people_has_lost_login(const people *known, const char *person, arena *pool)
{
    return known && !people_login_at(known, person, namesake_of(known, person, pool).site, pool);
}

const char *people_identify(const people *known, const char *own_site, const Caller *caller, arena *pool)
{
    if (!known || !caller->user)
        return caller->user;
    if (caller->submitter) {
        const struct qualified submitter = split(known, caller->submitter, pool);
        return submitter.site ? people_with_login(known, submitter.site, submitter.login, pool) : caller->submitter;
    }
    if (caller->login)
        return people_with_login(known, caller->site, caller->login, pool);
    return g_str_equal(caller->user, ROOT) ? ROOT : people_with_login(known, own_site, caller->user, pool);
}

bool people_is_from_former_site(const people *known, const Caller *caller, arena *pool)
{
    const char *name = known && caller->submitter ? split(known, caller->submitter, pool).site : caller->site;
    const struct site *site = known && name ? g_hash_table_lookup(known->sites, name) : NULL;

    return site && site->map->is_former;
}

bool people_is_same_everywhere(const char *name)
{
    return g_str_equal(name, ROOT) || g_str_equal(name, ACTOR_CONTROLLER) || g_str_equal(name, ACTOR_DBD);
}

const char *people_name_at(const people *known, const char *site, const char *person, arena *pool)
{
    if (!known || !*person || people_is_same_everywhere(person))
        return person;
    const char *login = people_login_at(known, person, site, pool);

    if (login)
        return people_is_same_everywhere(login) || split(known, login, pool).site ? qualify(login, site, pool) : login;
    const struct qualified own = namesake_of(known, person, pool);
    return qualify(own.login, own.site, pool);
}

const char *people_named_at(const people *known, const char *site, const char *name, arena *pool)
{
    if (!known || !*name || people_is_same_everywhere(name) || g_hash_table_contains(known->earlier, name))
        return name;
    if (g_hash_table_contains(known->taken, name) && people_have_same_names(known))
        return name;
    const struct qualified parts = split(known, name, pool);

    return people_with_login(known, parts.site ? parts.site : site, parts.login, pool);
}

const char *people_logins(const people *known, const char *person, arena *pool)
{
    if (!known)
        return person;
    g_autoptr(GPtrArray) logins = g_ptr_array_new();

    for (size_t i = 0; i <= known->map->n_sites; i++) {
        const char *site = i == 0 ? known->map->dbd_site : known->map->sites[i - 1]->site;
        const char *login = people_login_at(known, person, site, pool);

        if (login)
            g_ptr_array_add(logins, (char *)qualify(login, site, pool));
    }
    return arena_adopt(pool, list_join(logins));
}

bool people_have_same_names(const people *known)
{
    for (size_t i = 0; known && i < known->map->n_sites; i++) {
        const UserMap *map = known->map->sites[i];

        if (!map->is_former && (!map->same || map->n_pairs > 0))
            return false;
    }
    return true;
}
