/* Putting rows in order by the typed cells of some of their fields. */
#pragma once

#include "common/client/table/field.h"

enum {
    SORTING_MAX_KEYS = 16
};

/* Start with {0}. The first key counts most. */
struct sorting {
    size_t count;
    struct sort_key {
        const struct field *field;
        bool descending;
    } keys[SORTING_MAX_KEYS];
};

/* Appends keys written as field letters or names: "P,t,-p", "cluster,i". */
bool sorting_parse(struct sorting *order, const struct field *fields, const char *text, GError **err);

/* Rows that tie keep their order. The getters are given context. */
void sorting_apply(const struct sorting *order, GPtrArray *rows, const void *context);
