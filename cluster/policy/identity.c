#include "cluster/policy/identity.h"

#include "cluster/job/table.h"
#include "cluster/policy/policy.h"

/* NULL if it is the caller's user, so that nothing more is stored or sent where the names are the same. */
static const char *person_of(const struct core *core, const Caller *caller, arena *pool)
{
    const char *person = people_identify(policy_people(core), core->conf->site_name, caller, pool);

    return g_strcmp0(person, caller->user) == 0 ? NULL : person;
}

void identity_note(const struct core *core, Caller *caller, arena *pool)
{
    if (caller)
        caller->person = arena_strdup(pool, person_of(core, caller, pool));
}

const char *identity_of_login(const struct core *core, const char *login)
{
    g_autoptr(arena) pool = arena_new();

    return g_intern_string(people_identify(policy_people(core), core->conf->site_name, &(Caller){.user = login}, pool));
}

const char *identity_carry_over(const struct core *core, const people *before, const char *person, arena *pool)
{
    const char *site = core->conf->site_name;
    const char *login = people_login_at(before, person, site, pool);

    if (login)
        return identity_of_login(core, login);
    return g_intern_string(
        people_named_at(policy_people(core), site, people_name_at(before, site, person, pool), pool));
}

struct naming identity_naming(const struct core *core, const Caller *caller, arena *pool)
{
    return naming_for(policy_people(core), core->conf->site_name, caller, pool);
}

/* Root at the origin's site can log in as any of those anyway, and must gain nothing by naming someone else. */
bool identity_check_submitter(const struct core *core, const Caller *caller, GError **err)
{
    g_autoptr(arena) pool = arena_new();

    return !caller->submitter || people_login_at(policy_people(core), caller_person(caller), caller->site, pool) ||
           error_set(err, ERR__DENIED, "site \"%s\" cannot speak for user \"%s\", who has no login there", caller->site,
                     caller_person(caller));
}

void identity_review_owner(const struct core *core, const Caller *owner)
{
    if (!policy_people(core) && !owner->person)
        return;
    g_autoptr(arena) pool = arena_new();

    if (!people_is_from_former_site(policy_people(core), owner, pool))
        ((Caller *)owner)->person = g_intern_string(person_of(core, owner, pool));
}

void identity_review_owners(const struct core *core)
{
    EACH_VALUE (const Caller, owner, core->jobs->owners)
        identity_review_owner(core, owner);
}
