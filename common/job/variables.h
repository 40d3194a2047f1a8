/* A process's environment while it is being put together. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct variables variables;

variables *variables_new(void);
void variables_free(variables *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(variables, variables_free)

/* Sets each NAME=value of a list that ends with NULL, or of a block in which each ends with NUL. */
void variables_add_list(variables *set, char *const *assignments);
void variables_add_block(variables *set, const void *block, size_t size);

/* A value of NULL unsets the variable. So does one too long to hand to a program: a job's comment, say, must not keep a
 * prolog from starting. */
void variables_set(variables *set, const char *name, const char *value);
void variables_set_number(variables *set, const char *name, uint64_t value);

/* Borrowed until the variable changes. NULL if it is unset. */
const char *variables_get(const variables *set, const char *name);

/* For execve. The caller frees the list with g_free, and its strings stay the set's. */
char **variables_list(const variables *set);
