/* The words that scontrol, sacctmgr and sreport take: "show", "Name=a,b", "QOS+=long". Keywords match in any
 * letter case, and may be cut short. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/text/abbreviation.h"

struct keyword_pair {
    const char *key;
    const char *value; /* NULL if the word has no "=" */
    char change;       /* '+' for "+=", '-' for "-=", else 0 */
};

/* The key is in pool; the value is borrowed from word. */
struct keyword_pair keyword_split(const char *word, arena *pool);

/* Splits a typed or scripted line into words as a shell does, but expands nothing. "#" outside quotes starts a
 * comment. The words, ended by NULL, are in pool. NULL, with err set, if a quote is left open. */
char **keyword_split_line(const char *line, arena *pool, GError **err);
