/* Cells and rows as JSON, and the members that every document begins with. Text in it is always valid UTF-8, whatever
 * bytes it was given. */
#pragma once

#include <jansson.h>

#include "common/client/table/layout.h"
#include "common/policy/tres.h"

/* A string, or null for NULL. Each byte that is not UTF-8 becomes U+FFFD. */
json_t *json_text(const char *text);

/* A cell that is an array or an object, for a getter whose scope says json. It takes the value. */
struct cell cell_json(json_t *value, arena *pool);

/* Such cells: the items of a comma list, and the count of each resource by its name. */
struct cell cell_json_list(const char *list, arena *pool);
struct cell cell_json_resources(struct tres_list resources, arena *pool);

/* The key of a field, in pool. */
const char *json_key_of(const struct field *field, arena *pool);

/* A cell's value. Times and durations are seconds, but a time limit that is stored as minutes stays so. Sizes are
 * megabytes. What has no limit is null, and so is what is unset, unless its field says otherwise. */
json_t *json_of_cell(const struct field *field, const struct cell *cell);

/* An object with each of the columns of a row. */
json_t *json_of_row(const layout *columns, const void *row, const void *context);

/* Appends the start of a document: "{", the members that all have, and then those of the object members, which it
 * takes and which may be NULL. */
void json_open_document(GString *text, json_t *members);

/* Appends the value, in ASCII and on one line. */
void json_append(GString *text, const json_t *value);
