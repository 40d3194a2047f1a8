/* The syntax that slurm.conf, slurmdbd.conf and gres.conf share: lines of Key=Value pairs, with quotes, comments,
 * continuations and Include. */
#pragma once

#include "common/base/error.h"

#define READER_MAX_BYTES (16 << 20) /* of a file and all that it includes */
#define READER_MAX_FILES 1000
#define READER_MAX_DEPTH 10

struct conf_pair {
    const char *key;
    const char *value;
};

/* Valid only while it is being visited. */
struct conf_line {
    const char *file;
    unsigned number;
    const struct conf_pair *pairs;
    size_t count; /* at least one */
};

struct reader {
    /* Returns false to stop. Its error is given the file's name and the line's number. */
    bool (*visit)(const struct conf_line *line, void *context, GError **err);
    void *context;
    /* For files copied from another host: look for an included file beside the one that includes it, first. */
    bool relocated;
    bool refuses_includes; /* for a text from someone who is not to name this host's files */
};

bool reader_read_file(const struct reader *reader, const char *path, GError **err);

/* Reads text as if it were the file at path. */
bool reader_read_text(const struct reader *reader, const char *path, const char *text, GError **err);

/* Appends Key=Value in a form that reads back the same. */
void reader_append_pair(GString *text, const char *key, const char *value);
void reader_append_line(GString *text, const struct conf_line *line);
