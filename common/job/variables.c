#include "common/job/variables.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_ASSIGNMENT_BYTES = 128 << 10 /* with its NUL: Linux starts no program that has a longer one */
};

/* The table holds whole assignments, and hashes and compares only their names. */
struct variables {
    GHashTable *assignments;
};

static size_t name_length(const char *assignment)
{
    return strchrnul(assignment, '=') - assignment;
}

static guint hash_name(const void *assignment)
{
    guint hash = 5381;
    for (const unsigned char *at = assignment; *at && *at != '='; at++)
        hash = hash * 33 + *at;
    return hash;
}

static gboolean same_name(const void *left, const void *right)
{
    return name_length(left) == name_length(right) && memcmp(left, right, name_length(left)) == 0;
}

variables *variables_new(void)
{
    variables *set = g_new(variables, 1);
    set->assignments = g_hash_table_new_full(hash_name, same_name, g_free, NULL);
    return set;
}

void variables_free(variables *set)
{
    g_hash_table_unref(set->assignments);
    g_free(set);
}

static void add(variables *set, const char *assignment, size_t length)
{
    if (memchr(assignment, '=', length))
        g_hash_table_add(set->assignments, g_strndup(assignment, length));
}

void variables_add_list(variables *set, char *const *assignments)
{
    for (; *assignments; assignments++)
        add(set, *assignments, strlen(*assignments));
}

void variables_add_block(variables *set, const void *block, size_t size)
{
    for (size_t at = 0; at < size;) {
        const char *assignment = (const char *)block + at;
        size_t length = strnlen(assignment, size - at);
        add(set, assignment, length);
        at += length + 1;
    }
}

void variables_set(variables *set, const char *name, const char *value)
{
    if (value && strlen(name) + strlen(value) + sizeof "=" <= MAX_ASSIGNMENT_BYTES)
        g_hash_table_add(set->assignments, g_strconcat(name, "=", value, NULL));
    else
        g_hash_table_remove(set->assignments, name);
}

void variables_set_number(variables *set, const char *name, uint64_t value)
{
    g_hash_table_add(set->assignments, g_strdup_printf("%s=%" PRIu64, name, value));
}

const char *variables_get(const variables *set, const char *name)
{
    const char *assignment = g_hash_table_lookup(set->assignments, name);
    return assignment ? assignment + name_length(assignment) + 1 : NULL;
}

char **variables_list(const variables *set)
{
    return (char **)g_hash_table_get_keys_as_array(set->assignments, NULL);
}
