/* Prints rows as they come, in one of Slurm's styles or as JSON. Output is gathered and written a page at a time,
 * and control characters in cells never reach it. */
#pragma once

#include <stdio.h>

#include "common/client/table/json.h"

enum print_style {
    PRINT_RULED,      /* sacct: dashes under the header, and + on text that is cut */
    PRINT_PARSABLE,   /* sacct -p: a delimiter after each cell */
    PRINT_PARSABLE2,  /* sacct -P: a delimiter between cells */
    PRINT_FORMATTED,  /* squeue: just as the format says */
    PRINT_RECORDS,    /* scontrol: Key=Value, on several lines */
    PRINT_ONE_LINERS, /* scontrol -o: a record on each line */
    PRINT_JSON,       /* one document, with an array of an object for each row */
    PRINT_CSV,        /* for spreadsheets, in which text stays text */
};

struct print_options {
    enum print_style style;
    bool no_header;
    const char *delimiter; /* NULL: "|" */
    const char *json_key;  /* the name of the array: "jobs" */
    bool follows_table;    /* in JSON: the document has been begun, with another array */
    bool precedes_table;   /* in JSON: it is left open for another */
    const void *context;   /* for the getters */
    FILE *stream;          /* NULL: standard output */
};

typedef struct printer printer;

/* The header goes out with the first page, so a printer that is freed before then has printed nothing.
 * Borrows the layout and what the options point to. */
printer *printer_new(const layout *columns, struct print_options options);
void printer_free(printer *out);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(printer, printer_free)

/* The row need not outlive the call. */
void printer_row(printer *out, const void *row);

/* Writes the rest. False, with err set, if any of the output could not be written. */
bool printer_finish(printer *out, GError **err);

/* All of the above, for rows that are at hand. */
bool printer_print(const layout *columns, struct print_options options, const GPtrArray *rows, GError **err);

/* Rows with every field that is on offer for them. */
struct printed_table {
    const char *json_key;
    const struct field *fields;
    const GPtrArray *rows;
};

/* Prints tables, ended by {0}, as the arrays of one JSON document; or else ruled, without those that are empty. */
bool printer_print_tables(const struct printed_table *tables, bool json, GError **err);

/* Prints the start of a JSON document, as json_open_document makes it. A printer with follows_table can go on from
 * there. */
void json_print_opening(json_t *members);

/* Prints a whole JSON document with that one member, and takes the value. */
void json_print_document(const char *key, json_t *value);

/* Prints the names that formats take, four to a line, for --helpformat. */
void fields_print_names(const struct field *fields);
