#include "common/client/users.h"

#include <pwd.h>
#include <string.h>

#include "common/text/list.h"
#include "common/text/number.h"

const char *users_name_of(uid_t uid, arena *pool)
{
    const struct passwd *entry = getpwuid(uid);
    return entry ? arena_strdup(pool, entry->pw_name) : arena_printf(pool, "%u", uid);
}

const char **users_parse(const char *list, size_t *count, arena *pool)
{
    const char **users = list_split_in(pool, list, count);
    for (size_t i = 0; i < *count; i++) {
        uint32_t uid;
        if (number_parse_u32(users[i], 0, UINT32_MAX, &uid, NULL))
            users[i] = users_name_of(uid, pool);
    }
    return users;
}

static bool has_site(ClusterEntry *const *entries, size_t count, const char *site)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i]->site && g_ascii_strcasecmp(entries[i]->site, site) == 0)
            return true;
    return false;
}

bool users_may_exist(client *link, const char *name)
{
    if (getpwnam(name))
        return true;
    const char *at = strrchr(name, '@');
    const Directory *known = at && at > name ? client_directory(link, NULL) : NULL;

    /* A site on its own knows people only by their logins. */
    return known && known->n_fedds > 0 &&
           (has_site(known->fedds, known->n_fedds, at + 1) || has_site(known->clusters, known->n_clusters, at + 1));
}

bool users_check(client *link, const char *const *users, size_t count, GError **err)
{
    for (size_t i = 0; i < count; i++)
        if (!users_may_exist(link, users[i]))
            return error_set(err, ERR__NOT_FOUND, "Invalid user: %s", users[i]);
    return true;
}
