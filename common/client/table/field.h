/* The fields that a listing offers are rows in a table that ends with {0}. A row gives the field's names for every kind
 * of format, and says how to get its cell: with a function, or straight from a protobuf message.
 *
 *     {"JobID",   .width = -12, .get = get_job_id},
 *     {"Account", .width = 10, STORED("spec.account")},
 *     {"EndTime", "END_TIME", 'e', STORED_AS(TIME, "end_time"), .unset = "N/A"},
 */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/base/arena.h"
#include "common/client/table/cell.h"

/* What a getter is told besides the row. */
struct field_scope {
    arena *pool; /* for the cell's text */
    int64_t now;
    const void *context; /* whatever the table's header says that its getters need */
    const struct field *field;
    int width; /* of the column, as in struct field */
    bool json; /* the cell is for JSON, which wants bare values and may take arrays and objects */
};

typedef struct cell (*field_getter)(const void *row, const struct field_scope *scope);

/* What a stored number stands for. */
enum stored_unit {
    STORED_PLAIN,
    STORED_LIMIT,
    STORED_TIME,
    STORED_SECONDS,
    STORED_MINUTES,
    STORED_MEGABYTES
};

#define STORED(path) .source = (path)
#define STORED_AS(what, path) .source = (path), .unit = STORED_##what
#define NEW_LINE .starts_line = true

/* Where a field stands among all of them. Any but JSON_ONLY may be named in a format. */
enum field_place {
    FIELD_ANYWHERE,
    FIELD_IN_TEXT, /* not in JSON: it only shows, in another form, what other fields hold */
    FIELD_IN_JSON,
};

/* Where Slurm has a key for a field, that is its key, with what Slurm gives when it is unset. */
#define JSON(key) .json_key = (key)
#define JSON_OR(key, unset) .json_key = (key), .json_unset = (unset)
#define JSON_TEXT(key) JSON_OR(key, "\"\"")
#define TEXT_ONLY .place = FIELD_IN_TEXT
#define JSON_ONLY .place = FIELD_IN_JSON

struct field {
    const char *name;   /* as formats name it, in any letter case */
    const char *header; /* NULL: the name */
    char letter;        /* in "%.10i" and in sort orders; 0 if it has none */
    int width;          /* in a list of names; negative aligns left, and 0 neither pads nor cuts */
    field_getter get;

    /* Without a getter, the row is a message (or begins with one) and this is the path to the value in it.
     * With one, it is the getter's to use, or lists the paths that the getter reads. With neither, the cell
     * is always none: the field tells of something that Slurm's jobs or nodes can have and ours cannot. */
    const char *source;
    enum stored_unit unit;

    const char *unset;      /* the wording of a cell that is none; NULL is blank, and leaves it out of a record */
    const char *aliases;    /* other names, with commas */
    unsigned shortest;      /* the fewest letters that abbreviate the name */
    const char *json_key;   /* NULL: the name, in snake_case */
    const char *json_unset; /* the JSON for a cell that is none; NULL: null */
    enum field_place place;
    field_getter rank; /* sorts in place of the cell */
    bool starts_line;  /* in a Key=Value record */
    bool is_block;     /* likewise: its text is whole lines, which stand there without a key */
};

/* NULL if there is none. */
const struct field *field_by_letter(const struct field *fields, char letter);
const struct field *field_by_name(const struct field *fields, const char *name);

/* Likewise, but failing a whole name, the first field whose name or alias begins so. */
const struct field *field_by_abbreviation(const struct field *fields, const char *name);

/* A comma list of the names that formats take, in pool. */
const char *fields_list(const struct field *fields, arena *pool);

/* The cell at a path in a message, for a getter that builds on it. */
struct cell field_stored(const void *message, const char *path, enum stored_unit unit);

/* Reads one field from many rows of one type. Start with {field}. */
struct field_reader {
    const struct field *field;
    const ProtobufCFieldDescriptor *path[4]; /* found at the first row */
};

struct cell field_read(struct field_reader *reader, const void *row, struct field_scope scope);
