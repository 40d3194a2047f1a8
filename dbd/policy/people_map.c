#include "dbd/policy/people_map.h"

#include <string.h>

#include "common/auth/user_map.h"
#include "common/base/each.h"
#include "common/policy/people.h"

bool people_map_load(db *conn, arena *pool, PeopleMap **map, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, SQL("SELECT map FROM people_map"), err);

    *map = NULL;
    if (!rows || !db_next(rows))
        return rows != NULL;
    *map = pb_unpack(pool, &people_map__descriptor, db_bytes_in(pool, rows, 0), err);
    return *map != NULL;
}

static int compare_sites(const void *left, const void *right)
{
    return strcmp((*(UserMap *const *)left)->site, (*(UserMap *const *)right)->site);
}

/* Their names must go on meaning those sites, or a login that ends in one could take over a person's history. */
static void add_former_sites(PeopleMap *map, const PeopleMap *stored, const peers *trusted, arena *pool)
{
    for (size_t i = 0; stored && i < stored->n_sites; i++) {
        const char *site = stored->sites[i]->site;

        if (peers_named(trusted, site) || g_str_equal(site, map->dbd_site))
            continue;
        UserMap *former = PB_NEW(pool, user_map);
        former->site = site;
        PB_SET(former, is_former, true);
        PB_ADD(pool, map, sites, former);
    }
}

static PeopleMap *map_of_peers(const char *site, const peers *trusted, const PeopleMap *stored, arena *pool,
                               GError **err)
{
    PeopleMap *map = PB_NEW(pool, people_map);

    map->dbd_site = site;
    EACH_ITEM (const struct peer, peer, peers_all(trusted)) {
        UserMap *users = user_map_parse(pool, peer->users, err);

        if (!users)
            return NULL;
        users->site = peer->site;
        PB_SET(users, keeps_levels, peer->has_rights);
        PB_ADD(pool, map, sites, users);
    }
    add_former_sites(map, stored, trusted, pool);
    for (size_t i = 0; stored && i < stored->n_taken; i++)
        PB_ADD(pool, map, taken, stored->taken[i]);
    if (map->n_sites > 1)
        qsort(map->sites, map->n_sites, sizeof(UserMap *), compare_sites);
    return map;
}

static bool has_same_sites(const PeopleMap *map, PeopleMap stored)
{
    stored.n_earlier = 0;
    g_autoptr(GBytes) before = pb_pack(&stored);
    g_autoptr(GBytes) after = pb_pack(map);

    return g_bytes_equal(before, after);
}

/* Whether the name was that of a login here under the last map, and would now be taken for another site's. */
static bool is_taken(const people *before, const people *after, const char *site, const char *name, arena *pool)
{
    if (!g_str_equal(people_with_login(before, site, name, pool), name) ||
        g_str_equal(people_with_login(after, site, name, pool), name))
        return false;
    caller_cache *cache = caller_cache_new();
    const bool exists = caller_with_name(cache, pool, name, NULL) != NULL;

    caller_cache_free(cache);
    return exists;
}

/* So that everyone whom the database knows stays who they were, and can still be named. */
static bool add_known_people(db *conn, PeopleMap *map, const PeopleMap *stored, arena *pool, GError **err)
{
    g_autoptr(people) before = people_new(stored);
    g_autoptr(people) after = people_new(map);
    g_autoptr(db_rows) rows =
        db_query(conn,
                 SQL("SELECT name FROM users WHERE name LIKE '%@%'"
                     " UNION SELECT user_name FROM charges WHERE user_name LIKE '%@%' ORDER BY 1"),
                 err);

    while (rows && db_next(rows)) {
        const char *name = db_text_in(pool, rows, 0);

        if (is_taken(before, after, map->dbd_site, name, pool))
            PB_ADD(pool, map, taken, name);
        else if (people_has_lost_login(after, name, pool))
            PB_ADD(pool, map, earlier, name);
    }
    return rows != NULL;
}

bool people_map_update(db *conn, const char *site, const peers *trusted, bool *changed, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    PeopleMap *stored;
    PeopleMap *map = people_map_load(conn, pool, &stored, err) ? map_of_peers(site, trusted, stored, pool, err) : NULL;

    if (!map || (stored ? has_same_sites(map, *stored) : map->n_sites == 0))
        return map != NULL;
    if (!add_known_people(conn, map, stored, pool, err))
        return false;
    *changed = true;
    db_queue(conn, SQL("DELETE FROM people_map"));
    db_queue(conn, SQL("INSERT INTO people_map VALUES ($1)", DB_BYTES(pb_pack_in(pool, map))));
    return db_run(conn, SQL("UPDATE policy_version SET number = number + 1"), err);
}
