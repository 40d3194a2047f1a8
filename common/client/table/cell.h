/* One typed value in a table. Its type decides how it sorts, how it is written as text and what it is in JSON. */
#pragma once

#include "common/base/arena.h"
#include "common/text/duration.h"

enum cell_kind {
    CELL_NONE,
    CELL_TEXT,
    CELL_NUMBER,
    CELL_DECIMAL,
    CELL_FLAG,
    CELL_TIME,     /* seconds since the epoch */
    CELL_DURATION, /* seconds */
    CELL_SIZE,     /* megabytes */
    CELL_JSON,     /* an array or an object, as its text */
};

/* The number in a count or a duration that has no limit. It is worded UNLIMITED. */
#define CELL_NO_LIMIT INT64_MAX

struct cell {
    enum cell_kind kind;
    int places;       /* of a decimal */
    const char *text; /* borrowed; in a cell that is not text, it replaces the usual wording */
    union {
        int64_t number;
        double decimal;
    };
};

struct cell cell_none(void);
struct cell cell_text(const char *text); /* none if NULL or empty */
struct cell cell_number(int64_t number);
struct cell cell_limit(uint32_t count); /* a count, or UNLIMITED */
struct cell cell_decimal(double value, int places);
struct cell cell_flag(bool value);   /* worded 1 or 0 */
struct cell cell_time(int64_t when); /* none if 0 */
struct cell cell_seconds(int64_t seconds);
struct cell cell_minutes(uint32_t minutes); /* a time limit, or UNLIMITED */
struct cell cell_megabytes(uint64_t megabytes);

/* The same value for sorting and JSON, but shown as text: cell_worded(cell_megabytes(1536), "1.50G"). */
struct cell cell_worded(struct cell cell, const char *text);

/* For sorting alone: text in which numbers count by their value, so that n9 comes before n10. */
struct cell cell_natural(const char *text, arena *pool);

/* Like strcmp. None comes first. */
int cell_compare(const struct cell *left, const struct cell *right);

/* Appends the cell's wording, with '?' for each control character. */
void cell_append(GString *out, const struct cell *cell, enum duration_style durations, int64_t now);
