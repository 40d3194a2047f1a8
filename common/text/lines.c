/* Reading text files. */
#include "common/text/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

char *lines_clean(char *text)
{
    const char *from = g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    char *to = text;

    if (!strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');
    for (; *from; from++)
        if (*from != '\r' || (from[1] != '\n' && from[1] != '\0'))
            *to++ = *from;
    *to = '\0';
    return text;
}

static bool read_all(int descriptor, const char *name, size_t max_bytes, GString *text, GError **err)
{
    char block[16384];
    ssize_t length = 0;

    while ((length = TEMP_FAILURE_RETRY(read(descriptor, block, sizeof block))) > 0) {
        if (memchr(block, '\0', length))
            return error_set(err, ERR__BAD_INPUT, "%s is not UTF-8 text: it holds a NUL byte", name);
        if (text->len + length > max_bytes)
            return error_set(err, ERR__TOO_LARGE, "%s is larger than the limit of %zu bytes", name, max_bytes);
        g_string_append_len(text, block, length);
    }
    return length == 0 || error_set_errno(err, "cannot read %s", name);
}

char *lines_read_descriptor(int descriptor, const char *name, size_t max_bytes, GError **err)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!read_all(descriptor, name, max_bytes, text, err))
        return NULL;
    return lines_clean(g_string_free(g_steal_pointer(&text), false));
}

char *lines_read_file(const char *path, size_t max_bytes, GError **err)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0) {
        error_set_errno(err, "cannot open %s", path);
        return NULL;
    }
    char *text = lines_read_descriptor(descriptor, path, max_bytes, err);
    close(descriptor);
    return text;
}

bool lines_next(struct lines *lines)
{
    if (!lines->rest || !*lines->rest)
        return false;
    lines->line = strsep(&lines->rest, "\n");
    lines->number++;
    return true;
}
