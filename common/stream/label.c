#include "common/stream/label.h"

#include <stdio.h>
#include <string.h>

void label_append(struct label *label, GString *out, const void *data, size_t size)
{
    int width = snprintf(NULL, 0, "%u", MAX(label->task_count, 1) - 1);
    const char *end = (const char *)data + size;
    for (const char *line = data; line < end;) {
        const char *newline = memchr(line, '\n', end - line);
        const char *next = newline ? newline + 1 : end;
        if (!label->within_line)
            g_string_append_printf(out, "%*u: ", width, label->rank);
        g_string_append_len(out, line, next - line);
        label->within_line = !newline;
        line = next;
    }
}
