#include "common/policy/named_by.h"

#include "common/base/pb.h"

/* A translator is given the first member, and finds the second from it. */
struct renaming {
    struct naming names;
    NamedBy *named_by;
};

static NamedBy *named_by_of(const struct naming *names)
{
    return ((const struct renaming *)names)->named_by;
}

static const char *note_local_name(const struct naming *names, const char *person)
{
    const char *name = naming_show(names, person);

    if (!g_str_equal(name, person)) {
        LocalName *local = PB_NEW(names->pool, local_name);
        local->person = arena_strdup(names->pool, person); /* an item of a list lasts only for this call */
        local->name = name;
        PB_ADD(names->pool, named_by_of(names), local_names, local);
    }
    return person;
}

NamedBy *named_by_describe(const struct naming *names, const Policy *policy, const Change *change)
{
    struct renaming renaming = {*names, PB_NEW(names->pool, named_by)};

    if (policy)
        PB_SET(renaming.named_by, incarnation, policy->version->incarnation);
    if (policy && policy->people) {
        renaming.named_by->dbd_site = policy->people->dbd_site;
        naming_translate(&renaming.names, note_local_name, change);
    }
    return renaming.named_by;
}

/* A database keeps its people when it gains a map or its site is renamed, and when a restore gives it a new
 * incarnation. */
bool named_by_database(const Change *change, uint64_t incarnation, const PeopleMap *map)
{
    const NamedBy *named_by = change->named_by;

    return !named_by || (named_by->has_incarnation && named_by->incarnation == incarnation) ||
           (map && g_strcmp0(named_by->dbd_site, map->dbd_site) == 0);
}

static const char *local_name_of(const NamedBy *named_by, const char *person)
{
    for (size_t i = 0; i < named_by->n_local_names; i++)
        if (g_str_equal(named_by->local_names[i]->person, person))
            return named_by->local_names[i]->name;
    return person;
}

static const char *find_person(const struct naming *names, const char *name)
{
    const NamedBy *named_by = named_by_of(names);

    if (!*name || people_is_same_everywhere(name))
        return name;
    return named_by->dbd_site ? people_named_at(names->people, names->site, local_name_of(named_by, name), names->pool)
                              : people_with_login(names->people, names->site, name, names->pool);
}

const Change *named_by_translate(const struct naming *names, const Change *change)
{
    const struct renaming renaming = {*names, change->named_by};

    return naming_translate(&renaming.names, find_person, change);
}
