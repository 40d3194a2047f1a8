#include "common/policy/privacy.h"

#include "common/policy/people.h"

struct privileges *privileges_new(const Caller *caller)
{
    struct privileges *person = g_new0(struct privileges, 1);
    person->user = g_strdup(caller_person(caller));
    person->level = caller->is_site_admin ? ADMIN_LEVEL__ADMINISTRATOR : ADMIN_LEVEL__NONE;
    person->is_guest = caller->is_guest;
    return person;
}

void privileges_free(struct privileges *person)
{
    if (!person)
        return;
    g_clear_pointer(&person->coordinated, g_hash_table_unref);
    g_free(person->user);
    g_free(person);
}

/* One pass is enough, because each association comes after its parent. */
static void coordinate_subtrees(struct privileges *person, const PolicyUser *record, const Policy *policy)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) covered_ids = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < record->n_coordinates; i++)
        g_hash_table_add(named, (char *)record->coordinates[i]);

    for (size_t i = 0; i < policy->n_associations; i++) {
        const Association *place = policy->associations[i];
        bool is_beneath = place->has_parent && g_hash_table_contains(covered_ids, GUINT_TO_POINTER(place->parent));
        if (place->user || !(is_beneath || g_hash_table_contains(named, place->account)))
            continue;
        g_hash_table_add(covered_ids, GUINT_TO_POINTER(place->id));
        g_hash_table_add(person->coordinated, g_strdup(place->account));
    }
}

void privileges_grant(struct privileges *person, const PolicyUser *record, const Policy *policy)
{
    if (!record)
        return;
    if (!person->is_guest)
        person->level = MAX(person->level, record->admin_level);
    if (record->n_coordinates == 0)
        return;
    if (!person->coordinated)
        person->coordinated = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < record->n_coordinates; i++)
        g_hash_table_add(person->coordinated, g_strdup(record->coordinates[i]));
    if (policy)
        coordinate_subtrees(person, record, policy);
}

AdminLevel privileges_site_level(const PolicyUser *record, const char *site)
{
    for (size_t i = 0; record && i < record->n_site_levels; i++)
        if (g_str_equal(record->site_levels[i]->site, site))
            return record->site_levels[i]->level;
    return ADMIN_LEVEL__NONE;
}

bool privileges_coordinates(const struct privileges *person, const char *account)
{
    return account && person->coordinated && g_hash_table_contains(person->coordinated, account);
}

bool privileges_is_coordinator(const struct privileges *person)
{
    return person->coordinated != NULL;
}

bool privacy_allows_all(uint32_t private_data, uint32_t kind, const struct privileges *person)
{
    return !(private_data & kind) || person->level >= ADMIN_LEVEL__REVIEWER;
}

bool privacy_allows(uint32_t private_data, uint32_t kind, const struct privileges *person, const char *user,
                    const char *account)
{
    return privacy_allows_all(private_data, kind, person) || (user && g_strcmp0(user, person->user) == 0) ||
           privileges_coordinates(person, account);
}
