#include "cli/option/keyword.h"

#include <string.h>

struct keyword_pair keyword_split(const char *word, arena *pool)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return (struct keyword_pair){word};
    bool changes = equals > word && strchr("+-", equals[-1]);
    const char *key = arena_printf(pool, "%.*s", (int)(equals - word) - changes, word);
    return (struct keyword_pair){key, equals + 1, changes ? equals[-1] : '\0'};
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
