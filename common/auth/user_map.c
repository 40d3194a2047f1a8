#include "common/auth/user_map.h"

#include <string.h>

#include "common/base/each.h"
#include "common/base/pb.h"
#include "common/text/list.h"
#include "common/text/printable.h"

#define SAME_NAMES "same"

/* It must also stand in a peer's file, and in sacctmgr's lists and dumps. */
static bool is_login(const char *text)
{
    g_autofree char *printable = printable_copy(text);

    return *text && !strchr("+-*", *text) && !strpbrk(text, " \t:=#;|'\"`") && g_str_equal(printable, text);
}

static LoginPair *parse_pair(arena *pool, const char *item, GError **err)
{
    LoginPair *pair = PB_NEW(pool, login_pair);
    char *rest = arena_strdup(pool, item);

    pair->theirs = strsep(&rest, ":");
    pair->ours = rest ? rest : pair->theirs;
    if (is_login(pair->theirs) && is_login(pair->ours))
        return pair;
    error_set(err, ERR__BAD_INPUT, "\"%s\" is not NAME, THEIRS:OURS or same",
              (char *)arena_adopt(pool, printable_copy(item)));
    return NULL;
}

/* Notes a login's counterpart, and returns the different one that it already had, if any. */
static const char *note_counterpart(GHashTable *counterparts, const char *login, const char *counterpart)
{
    const char *earlier = g_hash_table_lookup(counterparts, login);

    g_hash_table_insert(counterparts, (char *)login, (char *)counterpart);
    return earlier && !g_str_equal(earlier, counterpart) ? earlier : NULL;
}

static bool check_one_to_one(const UserMap *map, GError **err)
{
    g_autoptr(GHashTable) by_theirs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_ours = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < map->n_pairs; i++) {
        const LoginPair *pair = map->pairs[i];
        const char *other = note_counterpart(by_theirs, pair->theirs, pair->ours);

        if (other)
            return error_set(err, ERR__BAD_INPUT,
                             "the map is ambiguous: their login \"%s\" is both \"%s\" and \"%s\" here", pair->theirs,
                             other, pair->ours);
        other = note_counterpart(by_ours, pair->ours, pair->theirs);
        if (other)
            return error_set(err, ERR__BAD_INPUT,
                             "the map is ambiguous: their \"%s\" and \"%s\" share the login \"%s\" here", other,
                             pair->theirs, pair->ours);
    }
    return true;
}

UserMap *user_map_parse(arena *pool, const char *text, GError **err)
{
    UserMap *map = PB_NEW(pool, user_map);
    g_autoptr(GPtrArray) items = list_split(text);

    EACH_ITEM (const char, item, items) {
        if (g_str_equal(item, SAME_NAMES)) {
            PB_SET(map, same, true);
            continue;
        }
        LoginPair *pair = parse_pair(pool, item, err);
        if (!pair)
            return NULL;
        PB_ADD(pool, map, pairs, pair);
    }
    return check_one_to_one(map, err) ? map : NULL;
}

SETTING_PARSER(parse_map)
{
    g_autoptr(arena) scratch = arena_new();

    return user_map_parse(scratch, text, err) && setting_text.parse(row, text, field, pool, err);
}

SETTING_FORMATTER(format_map)
{
    return setting_text.format(row, field);
}

const struct setting_type setting_user_map = {parse_map, format_map};

/* A local user that a pair names is that person's alone, so "same" does not hand it to a namesake too. */
const char *user_map_local_name(const char *text, arena *pool, const char *theirs)
{
    g_autoptr(GPtrArray) items = list_split(text);
    bool by_name = false;
    bool taken = false;

    EACH_ITEM (char, item, items) {
        char *ours = item;
        const char *first = strsep(&ours, ":");
        const bool is_same = !ours && g_str_equal(first, SAME_NAMES);

        if (!is_same && g_str_equal(first, theirs))
            return arena_strdup(pool, ours ? ours : first);
        by_name |= is_same;
        taken |= g_strcmp0(ours, theirs) == 0;
    }
    return by_name && !taken ? theirs : NULL;
}

const char *user_map_their_name(const char *text, arena *pool, const char *ours)
{
    const UserMap *map = user_map_parse(pool, text, NULL);

    for (size_t i = 0; i < map->n_pairs; i++)
        if (g_str_equal(map->pairs[i]->ours, ours))
            return map->pairs[i]->theirs;
    return g_strcmp0(user_map_local_name(text, pool, ours), ours) == 0 ? ours : NULL;
}
