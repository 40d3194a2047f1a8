/* Text files as people save them: a byte order mark and CRLF line ends make no difference. */
#pragma once

#include "common/base/error.h"

/* All that is left of a file or a descriptor, cleaned as by lines_clean. The caller frees it. NULL, with err set,
 * if it is unreadable, longer than max_bytes or holds a NUL byte. Errors call the descriptor name. */
char *lines_read_file(const char *path, size_t max_bytes, GError **err);
char *lines_read_descriptor(int descriptor, const char *name, size_t max_bytes, GError **err);

/* Drops, in place, a leading byte order mark and each CR that ends a line. In a text with no LF at all, each CR
 * becomes one. Returns text. */
char *lines_clean(char *text);

/* for (struct lines lines = {text}; lines_next(&lines);) visits each line, cutting text up as it goes. */
struct lines {
    char *rest;
    char *line;      /* without its line end */
    unsigned number; /* from 1 */
};
bool lines_next(struct lines *lines);
