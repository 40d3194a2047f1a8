/* What a caller may do and see at this controller. */
#include "cluster/policy/state.h"
#include "common/auth/roles.h"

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

/* Borrows from the caller and the index, so that asking once for each job of a listing costs next to nothing. */
static struct privileges standing_of(const struct core *core, const Caller *caller)
{
    const struct policy_index *policy_index = core->policy->policy_index;
    const PolicyUser *record =
        caller->is_site_admin || caller->is_guest ? NULL : policy_index_user(policy_index, caller_person(caller));
    if (record)
        return *granted_to(policy_index, record);
    return (struct privileges){.user = (char *)caller_person(caller),
                               .level = caller->is_site_admin ? ADMIN_LEVEL__ADMINISTRATOR : ADMIN_LEVEL__NONE};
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
