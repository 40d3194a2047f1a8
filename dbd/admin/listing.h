/* One page of a listing: the columns that a command asks for, and the cells of its rows. */
#pragma once

#include "dbd/admin/command.h"
#include "dbd/server/request.h"

struct listing {
    struct request *request;
    const admin_command *command;
    ListingPage *page;
    const struct attribute_row **columns;
    size_t bytes;
    uint64_t start; /* the position of the first row that this page may hold */
};

/* Makes the page the request's reply. */
bool listing_open(struct listing *out, struct request *request, const admin_command *command, GError **err);

/* Adds a row, unless an earlier page held it. Positions must rise. False once the page is full: the next starts here.
 */
bool listing_add(struct listing *out, uint64_t position, const char *const *cells);
