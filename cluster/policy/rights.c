/* What a caller may do and see at this controller. */
#include "cluster/policy/state.h"
#include "common/auth/roles.h"
#include "common/text/list.h"

static const struct privileges *granted_to(const struct policy_index *policy_index, const PolicyUser *record)
{
    struct privileges *granted = g_hash_table_lookup(policy_index->standings, record->name);
    if (!granted) {
        granted = privileges_new(&(Caller){.user = record->name});
        privileges_grant(granted, record, policy_index->policy);
        g_hash_table_insert(policy_index->standings, granted->user, granted);
    }
    return granted;
}

/* record may be NULL. */
static AdminLevel level_at(const PolicyUser *record, const char *site)
{
    return record ? MAX(record->admin_level, privileges_site_level(record, site)) : ADMIN_LEVEL__NONE;
}

/* Borrows from the caller and the index, so that asking once for each job of a listing costs next to nothing. */
static struct privileges standing_of(const struct core *core, const Caller *caller)
{
    const struct policy_index *policy_index = core->policy->policy_index;
    const PolicyUser *record = caller->is_site_admin ? NULL : policy_index_user(policy_index, caller_person(caller));
    if (!record)
        return (struct privileges){.user = (char *)caller_person(caller),
                                   .level = caller->is_site_admin ? ADMIN_LEVEL__ADMINISTRATOR : ADMIN_LEVEL__NONE};
    struct privileges person = *granted_to(policy_index, record);
    person.level = caller->is_guest ? ADMIN_LEVEL__NONE : level_at(record, core->conf->site_name);
    return person;
}

/* Whether dbd lets those who log in at a site keep their levels. */
static bool dbd_grants_levels(const struct core *core, const char *site)
{
    const PeopleMap *map = policy_current(core)->people;
    for (size_t i = 0; map && i < map->n_sites; i++)
        if (g_str_equal(map->sites[i]->site, site))
            return map->sites[i]->keeps_levels;
    return !map || g_str_equal(map->dbd_site, site);
}

/* Whether a caller's levels count wherever those of this site's logins do: here, and perhaps in dbd. What was granted
 * to the site of a job's origin was not granted to a third site that submitted it there. */
static bool keeps_levels(const struct core *core, const Caller *caller)
{
    const char *granted = core->policy->granted_sites;
    return (granted ? list_contains(granted, caller->site) : !caller->is_guest) && !caller->submitter &&
           (dbd_grants_levels(core, caller->site) || !dbd_grants_levels(core, core->conf->site_name));
}

/* The first level of the login's that the caller lacks, in words; or NULL. own may be NULL. */
static const char *level_beyond(const struct core *core, const Caller *caller, const PolicyUser *own,
                                const PolicyUser *login)
{
    static const char *const titles[] = {[ADMIN_LEVEL__REVIEWER] = "a reviewer",
                                         [ADMIN_LEVEL__OPERATOR] = "an operator",
                                         [ADMIN_LEVEL__ADMINISTRATOR] = "an administrator"};
    const PolicyUser *kept = keeps_levels(core, caller) ? own : NULL;
    if (login->admin_level > (kept ? kept->admin_level : ADMIN_LEVEL__NONE))
        return titles[login->admin_level];
    for (size_t i = 0; i < login->n_site_levels; i++) {
        const SiteLevel *held = login->site_levels[i];
        const bool is_at_home = !caller->submitter && g_str_equal(held->site, caller->site);
        if (held->level > MAX(level_at(kept, held->site), privileges_site_level(is_at_home ? own : NULL, held->site)))
            return titles[held->level];
    }
    return NULL;
}

static bool coordinates_beyond(const struct core *core, const Caller *caller, const PolicyUser *login)
{
    const struct privileges person = standing_of(core, caller);
    for (size_t i = 0; i < login->n_coordinates; i++)
        if (!privileges_coordinates(&person, login->coordinates[i]))
            return true;
    return false;
}

void policy_set_granted_sites(struct core *core, const char *sites)
{
    core->policy->granted_sites = g_intern_string(sites);
}

bool policy_check_guest(const struct core *core, const Caller *caller, const char *login, GError **err)
{
    if (!caller->site)
        return true;
    const struct policy_index *policy_index = core->policy->policy_index;
    g_autoptr(arena) pool = arena_new();
    const PolicyUser *local =
        policy_index_user(policy_index, people_with_login(policy_index->people, core->conf->site_name, login, pool));
    if (!local)
        return true;
    const char *title = level_beyond(core, caller, policy_index_user(policy_index, caller_person(caller)), local);
    return (!title && !coordinates_beyond(core, caller, local)) ||
           error_set(
               err, ERR__DENIED,
               "a job from site \"%s\" cannot run as \"%s\" at site \"%s\": that login is %s, which its owner is not "
               "when asking from there",
               caller->site, login, core->conf->site_name, title ? title : "a coordinator");
}

struct privileges *policy_copy_standing(const struct core *core, const Caller *caller)
{
    const struct privileges person = standing_of(core, caller);
    struct privileges *copy = privileges_new(caller);
    copy->level = person.level;
    copy->coordinated = person.coordinated ? g_hash_table_ref(person.coordinated) : NULL;
    return copy;
}

static const struct {
    Verb verb;
    enum private_flag kind;
    const char *what;
} private_listings[] = {
    {VERB__NODE_LIST, PRIVATE_NODES, "nodes"},
    {VERB__PARTITION_LIST, PRIVATE_PARTITIONS, "partitions"},
};

bool policy_permits_verb(const struct core *core, const Caller *caller, Verb verb, GError **err)
{
    const struct privileges person = standing_of(core, caller);
    for (size_t i = 0; i < G_N_ELEMENTS(private_listings); i++)
        if (private_listings[i].verb == verb &&
            !privacy_allows_all(core->conf->private_data, private_listings[i].kind, &person))
            return error_set(err, ERR__DENIED, "cluster \"%s\" keeps its %s private", core->name,
                             private_listings[i].what);
    return verb_permits(&(Envelope){.verb = verb}, &person, err);
}

bool policy_is_operator(const struct core *core, const Caller *caller)
{
    return standing_of(core, caller).level >= ADMIN_LEVEL__OPERATOR;
}

bool policy_coordinates(const struct core *core, const Caller *caller, const char *account)
{
    const struct privileges person = standing_of(core, caller);
    g_autofree char *name = account ? g_ascii_strdown(account, -1) : NULL;
    return privileges_coordinates(&person, name);
}

bool policy_oversees(const struct core *core, const Caller *caller, const struct job *job)
{
    const struct privileges person = standing_of(core, caller);
    return person.level >= ADMIN_LEVEL__OPERATOR || privileges_coordinates(&person, job_spec(job)->account);
}

bool policy_reveals(const struct core *core, const Caller *caller, uint32_t private_data, uint32_t kind,
                    const char *user, const char *account)
{
    if (!(private_data & kind))
        return true;
    const struct privileges person = standing_of(core, caller);
    return privacy_allows(private_data, kind, &person, user, account);
}

bool policy_may_see(const struct core *core, const Caller *caller, const struct job *job)
{
    return policy_reveals(core, caller, core->conf->private_data, PRIVATE_JOBS, NULL, job_spec(job)->account) ||
           job_belongs_to(job, caller);
}
