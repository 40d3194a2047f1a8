#include "common/client/users.h"

#include <pwd.h>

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

bool users_check(const char *const *users, size_t count, GError **err)
{
    for (size_t i = 0; i < count; i++)
        if (!getpwnam(users[i]))
            return error_set(err, ERR__NOT_FOUND, "Invalid user: %s", users[i]);
    return true;
}
