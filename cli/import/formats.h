/* The kinds of file that skerry import reads. Each sends every job, and finishes the sender. */
#pragma once

#include "cli/import/sender.h"

struct import_options {
    const char *file;
    const char *cluster; /* NULL: the one that the file names, or else the local one */
    const char *local_cluster;
    const char *format;    /* sacct */
    const char *delimiter; /* sacct */
    int64_t start_time;    /* swf; 0 if it is not given */
    uint32_t cpus;         /* 0 if it is not given */
};

bool import_sacct(const struct import_options *options, sender *out, GError **err);
bool import_swf(const struct import_options *options, sender *out, GError **err);
