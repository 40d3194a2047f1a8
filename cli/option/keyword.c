#include "cli/option/keyword.h"

#include <string.h>

enum match {
    MATCH_NONE,
    MATCH_START,
    MATCH_WHOLE,
};

struct keyword_pair keyword_split(const char *word, arena *pool)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return (struct keyword_pair){word};
    bool changes = equals > word && strchr("+-", equals[-1]);
    const char *key = arena_printf(pool, "%.*s", (int)(equals - word) - changes, word);
    return (struct keyword_pair){key, equals + 1, changes ? equals[-1] : '\0'};
}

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

static enum match match_names(const char *word, const char *names)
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
    return match_names(word, names) != MATCH_NONE;
}

const void *keyword_find(const char *word, const void *rows, size_t count, size_t row_size)
{
    const void *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const void *row = (const char *)rows + i * row_size;
        enum match match = match_names(word, *(const char *const *)row);
        if (match == MATCH_WHOLE)
            return row;
        if (match == MATCH_START && !first)
            first = row;
    }
    return first;
}

/* Reads one word and moves past it. NULL if a quote is left open. */
static char *scan_word(const char **cursor, arena *pool)
{
    g_autoptr(GString) word = g_string_new(NULL);
    const char *at = *cursor;
    char quote = '\0';
    for (; *at && (quote || (!g_ascii_isspace(*at) && *at != '#')); at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            g_string_append_c(word, *++at);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            g_string_append_c(word, *at);
    }
    *cursor = at;
    return quote ? NULL : arena_strdup(pool, word->str);
}

char **keyword_split_line(const char *line, arena *pool, GError **err)
{
    char **words = NULL;
    for (size_t count = 0;; count++) {
        while (g_ascii_isspace(*line))
            line++;
        words = arena_grow(pool, words, count, sizeof *words);
        words[count] = NULL;
        if (!*line || *line == '#')
            return words;
        const char *start = line;
        words[count] = scan_word(&line, pool);
        if (!words[count]) {
            error_set(err, ERR__BAD_INPUT, "Unmatched quote in %s", start);
            return NULL;
        }
    }
}
