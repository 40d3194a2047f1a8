/* Tables of settings. A row ties a key to a field of some record, and gives its type and its default; a table ends
 * with an empty row. Keys and words match in any letter case. A record's strings live in an arena, so a record can be
 * copied by assignment. */
#pragma once

#include <stdint.h>

#include "common/base/arena.h"
#include "common/conf/findings.h"

/* A list of words ends with an empty one. */
struct setting_word {
    const char *text;
    unsigned value;
};

struct setting {
    const char *key;
    const struct setting_type *type;
    size_t offset;
    const char *fallback; /* the default, as it would be written; NULL leaves the field zero */
    const struct setting_word *words;
    const char *alias;             /* an older name for the key */
    const char *unit;              /* follows the value when it is shown */
    const char *help;              /* for the manual, in Markdown */
    const struct setting *options; /* if its value is a list of NAME=VALUE, beside the words */
};

struct setting_type {
    /* For text that is valid for Slurm: ERR__UNSUPPORTED means that some or all of it has no effect here, and
     * ERR__DISABLED that this is not harmless. */
    bool (*parse)(const struct setting *row, const char *text, void *field, arena *pool, GError **err);
    /* The caller frees the text. NULL if the row is not to be shown. */
    char *(*format)(const struct setting *row, const void *field);
};

/* These open the definitions of a type's two functions, few of which need every parameter. */
#define SETTING_PARSER(name) \
    static bool name(const struct setting *row G_GNUC_UNUSED, const char *text, void *field G_GNUC_UNUSED, \
                     arena *pool G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
#define SETTING_FORMATTER(name) \
    static char *name(const struct setting *row G_GNUC_UNUSED, const void *field G_GNUC_UNUSED)

/* Memory that one pair of keys gives either for each CPU or for each node. Zero means none is set. */
struct memory_setting {
    uint64_t megabytes;
    bool per_cpu;
};

extern const struct setting_type setting_text;      /* const char *; NULL if empty */
extern const struct setting_type setting_name;      /* const char *: letters, digits, - and _, put in lower case */
extern const struct setting_type setting_options;   /* const char *: a comma list, in which only words have effect */
extern const struct setting_type setting_flag;      /* bool */
extern const struct setting_type setting_number;    /* uint32_t */
extern const struct setting_type setting_positive;  /* uint32_t, not zero */
extern const struct setting_type setting_port;      /* uint32_t */
extern const struct setting_type setting_limit;     /* uint32_t, or UNLIMITED */
extern const struct setting_type setting_minutes;   /* uint32_t, or UNLIMITED, written as a time limit */
extern const struct setting_type setting_seconds;   /* likewise */
extern const struct setting_type setting_megabytes; /* uint64_t */
extern const struct setting_type setting_weights;   /* const char *: what weights_parse accepts */
extern const struct setting_type setting_memory_per_cpu;  /* struct memory_setting */
extern const struct setting_type setting_memory_per_node; /* struct memory_setting */
extern const struct setting_type setting_choice;          /* an enumeration: the value of one of the words */
extern const struct setting_type setting_choices;         /* unsigned: the values of a list of the words, as bits */
extern const struct setting_type setting_fixed;           /* no field: Skerry always behaves as the default says */

/* NULL if the table has no such key. */
const struct setting *setting_find(const struct setting *table, const char *key);

/* A comma list of the table's keys, with a suffix after each, in pool. */
const char *setting_keys(const struct setting *table, const char *suffix, arena *pool);

/* A row's help, with its values, its default and its other name, in Markdown, in pool. */
const char *setting_explain(const struct setting *row, arena *pool);

/* Sets each field that has a default. */
void setting_set_defaults(const struct setting *table, void *record, arena *pool);

/* For a pair that is not from a file: fails unless all of it takes effect. */
bool setting_apply(const struct setting *table, void *record, arena *pool, struct conf_pair pair, GError **err);

/* Applies what it can of a line's pairs, and adds the rest to found. */
void setting_apply_line(const struct setting *table, void *record, arena *pool, const struct conf_line *line,
                        findings *found);

/* Sets the defaults, then applies each line of a file. Fails only if that cannot be read as lines of pairs. */
bool setting_read_file(const struct setting *table, void *record, arena *pool, const char *path, findings *found,
                       GError **err);

/* Likewise, but fails on a finding of that kind or worse, and drops the others. */
bool setting_load_file(const struct setting *table, void *record, arena *pool, const char *path,
                       enum finding_kind least_fatal, GError **err);

/* Every key with its value, sorted by key, as "show config" prints them. The pairs live in pool, and end with an
 * empty one. */
struct conf_pair *setting_list(const struct setting *table, const void *record, arena *pool);
