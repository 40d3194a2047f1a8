/* The syntax of one line of a dump: Account - 'phys':Description='high energy':Fairshare=20 */
#pragma once

#include "common/base/pb.h"
#include "proto/admin.pb-c.h"

struct dump_line {
    const char *title; /* NULL in a blank line or a comment */
    const char *name;
    Term **terms;
    size_t n_terms;
};

/* The parts are in pool. */
bool dump_line_parse(arena *pool, const char *text, struct dump_line *line, GError **err);

/* Appends text in quotes, such that it reads back the same. */
void dump_line_quote(GString *out, const char *text);
