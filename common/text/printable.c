/* Neutralising control characters. */
#include "common/text/printable.h"

#include <stdbool.h>

void printable_append(GString *out, const char *text)
{
    while (*text) {
        size_t plain = 0;
        while (g_ascii_isprint(text[plain]))
            plain++;
        if (plain) {
            g_string_append_len(out, text, (gssize)plain);
            text += plain;
            continue;
        }
        const gunichar character = g_utf8_get_char_validated(text, -1);
        const bool valid = g_unichar_validate(character);

        g_string_append_unichar(out, valid && !g_unichar_iscntrl(character) ? character : '?');
        text = valid ? g_utf8_next_char(text) : text + 1;
    }
}

char *printable_copy(const char *text)
{
    GString *copy = g_string_new(NULL);

    printable_append(copy, text);
    return g_string_free(copy, false);
}
