/* What a printer asks of each style. Private to this folder. */
#pragma once

#include "cli/print/printer.h"

struct page {
    GString *text;
    const layout *columns;
    struct print_options options;
    int64_t now;
    size_t rows;       /* so far, on all pages */
    const char **keys; /* in JSON: what comes before each column's value */
};

/* Each appends to the page, given a cell for each column. Only row is required. */
struct style {
    void (*begin)(struct page *page, const struct cell *headers);
    void (*row)(struct page *page, const struct cell *cells);
    void (*end)(struct page *page);
};

extern const struct style style_ruled, style_parsable, style_formatted, style_records, style_json, style_csv;
