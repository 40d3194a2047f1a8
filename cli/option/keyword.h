/* The words that scontrol, sacctmgr and sreport take: "show", "Name=a,b", "QOS+=long". Keywords match in any
 * letter case, and may be cut short. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

struct keyword_pair {
    const char *key;
    const char *value; /* NULL if the word has no "=" */
    char change;       /* '+' for "+=", '-' for "-=", else 0 */
};

/* The key is in pool; the value is borrowed from word. */
struct keyword_pair keyword_split(const char *word, arena *pool);

/* Whether word is one of the names, or the start of one. Aliases have "|" between them, and a "*" marks how much
 * of a name is enough: "sh*ow|l*ist". Without the mark, one letter is. */
bool keyword_matches(const char *word, const char *names);

/* Searches an array of structs whose first member is such names. A name in full wins; failing that, the first row
 * that matches. NULL if none does. */
#define KEYWORD_FIND(word, rows) ((__typeof__(&(rows)[0]))keyword_find(word, rows, G_N_ELEMENTS(rows), sizeof(rows)[0]))
const void *keyword_find(const char *word, const void *rows, size_t count, size_t row_size);

/* Splits a typed or scripted line into words as a shell does, but expands nothing. "#" outside quotes starts a
 * comment. The words, ended by NULL, are in pool. NULL, with err set, if a quote is left open. */
char **keyword_split_line(const char *line, arena *pool, GError **err);
