/* A spreadsheet that was saved as text: cells parted by commas, semicolons or tabs, and quoted as in RFC 4180. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

enum {
    SHEET_MAX_COLUMNS = 1000,
    SHEET_MAX_TITLE_LINES = 20,
};

struct sheet_row {
    unsigned line;
    const char **cells; /* trimmed, in the order of the columns asked for; NULL if empty or absent */
};

struct sheet {
    char delimiter;
    bool *has_column;
    const char *unused;     /* the other columns' headings, with commas; NULL if there are none */
    struct sheet_row *rows; /* without the blank ones */
    size_t count;
};

/* Each column is given as its headings, "shares,fairshare", and the list ends with NULL. A heading matches whatever its
 * letter case, blanks, punctuation and remarks in brackets. The header is the first line that has the first column and
 * another; what is above it is a title. */
bool sheet_has_header(const char *text, const char *const *columns);

/* In pool. NULL, with an error that names the file and the line, if it cannot be read in one way only. */
struct sheet *sheet_read(const char *name, const char *text, const char *const *columns, arena *pool, GError **err);
