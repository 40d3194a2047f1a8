/* Keywords, which match in any letter case and may be cut short. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "common/base/arena.h"

enum match {
    MATCH_NONE,
    MATCH_START,
    MATCH_WHOLE,
};

/* Whether word is one of the names, or the start of one. Aliases have "|" between them, and a "*" marks how much
 * of a name is enough: "sh*ow|l*ist". Without the mark, one letter is. */
bool keyword_matches(const char *word, const char *names);

/* Searches an array of structs whose first member is such names. A name in full wins; failing that, the first row
 * that matches. NULL if none does. */
#define KEYWORD_FIND(word, rows) ((__typeof__(&(rows)[0]))keyword_find(word, rows, G_N_ELEMENTS(rows), sizeof(rows)[0]))
const void *keyword_find(const char *word, const void *rows, size_t count, size_t row_size);

/* As keyword_matches, but tells a whole name from the start of one. */
enum match keyword_match(const char *word, const char *names);

/* The first of some names, as people write it, in pool. */
const char *keyword_name(const char *names, arena *pool);

/* A comma list of that for each such row, with a suffix after each. */
#define KEYWORD_LIST(rows, suffix, pool) keyword_list(rows, G_N_ELEMENTS(rows), sizeof(rows)[0], suffix, pool)
const char *keyword_list(const void *rows, size_t count, size_t row_size, const char *suffix, arena *pool);
