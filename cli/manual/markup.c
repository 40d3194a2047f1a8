#include "cli/manual/markup.h"

#include <stdbool.h>
#include <string.h>

static void append_escaped(GString *page, const char *text, size_t length)
{
    for (const char *at = text; at < text + length; at++) {
        const bool opens_line = page->len == 0 || strchr("\n\t", page->str[page->len - 1]);

        if (strchr(opens_line ? "\\*_#-`[]|;" : "\\*_", *at))
            g_string_append_c(page, '\\');
        g_string_append_c(page, *at);
    }
}

void markup_text(GString *page, const char *text)
{
    append_escaped(page, text, strlen(text));
}

void markup_markdown(GString *page, const char *text)
{
    g_autoptr(GRegex) link = g_regex_new("\\[([^]]*)\\]\\([^)]*\\)", 0, 0, NULL);
    g_autofree char *unlinked = g_regex_replace(link, text, -1, 0, "\\1", 0, NULL);
    g_auto(GStrv) parts = g_strsplit(unlinked, "`", -1);

    for (size_t i = 0; parts[i]; i++) {
        const char *mark = i % 2 ? "*" : "";

        markup_text(g_string_append(page, mark), parts[i]);
        g_string_append(page, mark);
    }
}

void markup_usage(GString *page, const char *usage)
{
    static const char punctuation[] = " []|=,.:%@+/";

    for (const char *at = usage; *at;) {
        const size_t length = strcspn(at, punctuation);
        const bool stands_for = strspn(at, G_CSET_A_2_Z) == length && at[length] != '=';
        const char *mark = length == 0 ? "" : stands_for ? "_" : "*";

        append_escaped(g_string_append(page, mark), at, MAX(length, 1));
        g_string_append(page, mark);
        at += MAX(length, 1);
    }
}

void markup_entry(GString *page, const char *usage, const char *help)
{
    markup_usage(page, usage);
    markup_markdown(g_string_append(page, "\n\t"), help);
    g_string_append(page, "\n\n");
}
