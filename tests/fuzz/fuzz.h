/* Fuzz targets are rows in tables, one table and one libFuzzer program for each component. */
#pragma once

#include "common/base/pb.h"

#define FUZZ_MAX_SEEDS 4

struct fuzz_input {
    char *text; /* the same bytes, ended by NUL; the target may change them */
    ProtobufCBinaryData bytes;
    arena *pool;
};

struct fuzz_target {
    const char *name;
    void (*run)(struct fuzz_input input);
    const char *seeds[FUZZ_MAX_SEEDS];
    bool names_files; /* so its slashes are replaced, which keeps it within the folder that it runs in */
};

/* Ends with an empty row. */
extern const struct fuzz_target fuzz_targets[];

/* The text up to the next line end, which is cut from the input. */
char *fuzz_take_line(struct fuzz_input *input);
