/* Reservations. */
#include "cli/scontrol/actions.h"

#include <time.h>

#include "cli/option/keyword.h"
#include "common/base/each.h"
#include "common/client/fields/reservation.h"
#include "common/client/users.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"
#include "common/text/timestamp.h"

bool scontrol_show_reservation(struct session *session, char **words, GError **err)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    struct source from = {0};

    if (!session_check_words(words, 1, err) || !session_connect(session, &from, err) ||
        !listing_reservations(from, all, err))
        return false;
    EACH_ITEM (Reservation, reservation, all)
        if (!*words || g_str_equal(*words, reservation->name))
            g_ptr_array_add(rows, reservation);
    if (rows->len || (session->json && !*words))
        return session_print(session, "reservations", reservation_fields, rows, err);
    return *words ? error_set(err, ERR__NOT_FOUND, "Reservation %s not found", *words)
                  : session_print_line(session, "No reservations in the system");
}

static bool set_start(Reservation *asked, const char *value, GError **err)
{
    asked->has_start_time = true;
    return timestamp_parse(value, time(NULL), TIMESTAMP_FUTURE, &asked->start_time, err);
}

static bool set_end(Reservation *asked, const char *value, GError **err)
{
    asked->has_end_time = true;
    return timestamp_parse(value, time(NULL), TIMESTAMP_FUTURE, &asked->end_time, err);
}

static bool set_duration(Reservation *asked, const char *value, GError **err)
{
    asked->has_minutes = true;
    return duration_parse_minutes(value, &asked->minutes, err);
}

static bool set_node_count(Reservation *asked, const char *value, GError **err)
{
    asked->has_node_count = true;
    return number_parse_u32(value, 1, INT32_MAX, &asked->node_count, err);
}

/* One who has left can still be taken off the list. */
static bool check_users(struct session *session, const char *users, GError **err)
{
    g_autoptr(GPtrArray) names = list_split(users);
    struct source to;

    if (!session_connect(session, &to, err))
        return false;
    EACH_ITEM (const char, name, names)
        if (*name != '-' && !users_may_exist(session->link, name + (*name == '+')))
            return error_set(err, ERR__BAD_INPUT, "Invalid user id: there is no user \"%s\"", name + (*name == '+'));
    return true;
}

#define TEXT(member) offsetof(Reservation, member)

static const struct key {
    const char *names;
    size_t text; /* the offset of a field that takes the value as it is, or 0 */
    bool (*set)(Reservation *asked, const char *value, GError **err);
    bool is_list;
} keys[] = {
    {"Res*ervationName|name", TEXT(name)},
    {"St*artTime", .set = set_start},
    {"E*ndTime", .set = set_end},
    {"D*uration", .set = set_duration},
    {"Nodes", TEXT(nodes)},
    {"NodeC*nt|nodecount", .set = set_node_count},
    {"P*artitionName", TEXT(partition)},
    {"Fe*atures", TEXT(features)},
    {"U*sers", TEXT(users), .is_list = true},
    {"A*ccounts", TEXT(accounts), .is_list = true},
    {"Fl*ags", TEXT(flags), .is_list = true},
};

const char *scontrol_reservation_keys(const char *suffix, arena *pool)
{
    return KEYWORD_LIST(keys, suffix, pool);
}

/* "Users+=a,b" is sent as "+a,+b". */
static const char *signed_list(struct keyword_pair pair, arena *pool)
{
    GString *list = g_string_new(pair.value);
    const char separator[] = {',', pair.change, '\0'};

    g_string_replace(list, ",", separator, 0);
    g_string_prepend_c(list, pair.change);
    return arena_adopt(pool, g_string_free(list, false));
}

static bool set_key(struct session *session, Reservation *asked, struct keyword_pair pair, GError **err)
{
    arena *pool = session->pool;
    const struct key *key = KEYWORD_FIND(pair.key, keys);

    if (!key) {
        error_set(err, ERR__UNSUPPORTED, "a reservation has no setting \"%s\"", pair.key);
        return suggest(err, pair.key, scontrol_reservation_keys("", pool));
    }
    if (!pair.value || (pair.change && !key->is_list))
        return error_set(err, ERR__BAD_INPUT, "Invalid input: \"%s\" needs \"=\" and a value", pair.key);
    if (key->text)
        G_STRUCT_MEMBER(const char *, asked, key->text) = pair.change ? signed_list(pair, pool) : pair.value;
    if (key->text == TEXT(users) && !check_users(session, asked->users, err))
        return error_prefix(err, "%s", pair.key);
    return !key->set || key->set(asked, pair.value, err) || error_prefix(err, "%s", pair.key);
}

/* The reply; NULL on failure. */
static const Reservation *ask(struct session *session, Verb verb, char **words, GError **err)
{
    Reservation asked = RESERVATION__INIT;

    for (; *words; words++)
        if (!set_key(session, &asked, keyword_split(*words, session->pool), err))
            return NULL;
    return session_call(session, verb, &asked, err);
}

bool scontrol_create_reservation(struct session *session, char **words, GError **err)
{
    const Reservation *made = ask(session, VERB__RESERVATION_CREATE, words, err);

    return made ? session_print_line(session, "Reservation created: %s", made->name)
                : error_prefix(err, "Error creating the reservation");
}

bool scontrol_update_reservation(struct session *session, char **words, GError **err)
{
    return ask(session, VERB__RESERVATION_UPDATE, words, err) && session_print_line(session, "Reservation updated.");
}

bool scontrol_delete_reservation(struct session *session, char **words, GError **err)
{
    return session_check_words(words, 1, err) && ask(session, VERB__RESERVATION_DELETE, words, err);
}
