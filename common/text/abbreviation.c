#include "common/text/abbreviation.h"

#include <string.h>

static enum match match_name(const char *word, const char *name, const char *end)
{
    const char *mark = memchr(name, '*', end - name);
    const char *enough = mark ? mark : name + 1;
    for (; *word; word++, name++) {
        name += name == mark;
        if (name == end || g_ascii_tolower(*word) != g_ascii_tolower(*name))
            return MATCH_NONE;
    }
    if (name + (name == mark) == end)
        return MATCH_WHOLE;
    return name >= enough ? MATCH_START : MATCH_NONE;
}

enum match keyword_match(const char *word, const char *names)
{
    enum match best = MATCH_NONE;
    while (names && *names) {
        const char *end = strchrnul(names, '|');
        enum match match = match_name(word, names, end);
        best = MAX(best, match);
        names = *end ? end + 1 : end;
    }
    return best;
}

bool keyword_matches(const char *word, const char *names)
{
    return keyword_match(word, names) != MATCH_NONE;
}

const void *keyword_find(const char *word, const void *rows, size_t count, size_t row_size)
{
    const void *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const void *row = (const char *)rows + i * row_size;
        enum match match = keyword_match(word, *(const char *const *)row);
        if (match == MATCH_WHOLE)
            return row;
        if (match == MATCH_START && !first)
            first = row;
    }
    return first;
}

const char *keyword_name(const char *names, arena *pool)
{
    GString *name = g_string_new_len(names, (gssize)strcspn(names, "|"));
    g_string_replace(name, "*", "", 1);
    return arena_adopt(pool, g_string_free(name, false));
}

const char *keyword_list(const void *rows, size_t count, size_t row_size, const char *suffix, arena *pool)
{
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const char *names = *(const char *const *)((const char *)rows + i * row_size);
        g_string_append_printf(list, "%s%s%s", i ? "," : "", keyword_name(names, pool), suffix);
    }
    return arena_adopt(pool, g_string_free(list, false));
}
