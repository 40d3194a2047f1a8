/* Puts a task's rank before each line of its output, as --label asks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One standard stream of one task. */
struct label {
    uint32_t rank;
    uint32_t task_count; /* of the whole step, whose highest rank sets the width */
    bool within_line;
};

void label_append(struct label *label, GString *out, const void *data, size_t size);
