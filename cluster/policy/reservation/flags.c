#include "cluster/policy/reservation/flags.h"

#include "common/text/list.h"

#define HOUR INT64_C(3600)

static const struct {
    const char *name;
    enum reservation_flag flag;
    int64_t period;
} known[] = {
    {"MAINT", RESERVATION_MAINT},
    {"OVERLAP", RESERVATION_OVERLAP},
    {"IGNORE_JOBS", RESERVATION_IGNORE_JOBS},
    {"HOURLY", RESERVATION_HOURLY, HOUR},
    {"DAILY", RESERVATION_DAILY, 24 * HOUR},
    {"WEEKLY", RESERVATION_WEEKLY, 7 * (24 * HOUR)},
    {"SPEC_NODES", RESERVATION_SPEC_NODES},
    {"ALL_NODES", RESERVATION_ALL_NODES},
    {"MAINTENANCE", RESERVATION_MAINT},
};

bool reservation_parse_flags(const char *text, unsigned *flags, GError **err)
{
    g_autoptr(GPtrArray) words = list_split(text);
    *flags = 0;
    EACH_ITEM (const char, word, words) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(known) && g_ascii_strcasecmp(word, known[i].name) != 0)
            i++;
        if (i == G_N_ELEMENTS(known))
            return error_set(err, ERR__UNSUPPORTED,
                             "flag \"%s\" is none of MAINT, OVERLAP, IGNORE_JOBS, HOURLY, DAILY and WEEKLY", word);
        if (known[i].period && reservation_period(*flags & ~known[i].flag))
            return error_set(err, ERR__BAD_INPUT, "a reservation can have only one of HOURLY, DAILY and WEEKLY");
        *flags |= known[i].flag;
    }
    return true;
}

static const char *join(const GPtrArray *items, arena *pool)
{
    return items->len ? arena_adopt(pool, list_join(items)) : NULL;
}

const char *reservation_format_flags(unsigned flags, arena *pool)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(known); flags &= ~known[i++].flag)
        if (flags & known[i].flag)
            g_ptr_array_add(names, (void *)known[i].name);
    return join(names, pool);
}

int64_t reservation_period(unsigned flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (flags & known[i].flag && known[i].period)
            return known[i].period;
    return 0;
}

static bool is_signed(const char *item)
{
    return *item == '+' || *item == '-';
}

bool reservation_change_list(const char **list, const char *change, arena *pool, GError **err)
{
    if (!change)
        return true;
    g_autoptr(GPtrArray) changes = list_split(change);
    if (changes->len > RESERVATION_MAX_NAMES)
        return error_set(err, ERR__TOO_LARGE, "a reservation's lists may have at most %d names", RESERVATION_MAX_NAMES);
    bool is_relative = changes->len && is_signed(changes->pdata[0]);
    g_autoptr(GPtrArray) items = list_split(is_relative ? *list : NULL);
    EACH_ITEM (const char, item, changes) {
        unsigned place;
        bool is_listed = g_ptr_array_find_with_equal_func(items, item + is_relative, g_str_equal, &place);
        if (is_signed(item) != is_relative || !item[is_relative])
            return error_set(err, ERR__BAD_INPUT, "in \"%s\", either each name or none must have a + or a -", change);
        if (*item == '-' && !is_listed)
            return error_set(err, ERR__BAD_INPUT, "cannot take \"%s\" off a list that it is not on", item + 1);
        if (*item == '-')
            g_ptr_array_remove_index(items, place);
        else if (!is_listed)
            g_ptr_array_add(items, g_strdup(item + is_relative));
    }
    *list = join(items, pool);
    return items->len <= RESERVATION_MAX_NAMES ||
           error_set(err, ERR__TOO_LARGE, "a reservation's lists may have at most %d names", RESERVATION_MAX_NAMES);
}
