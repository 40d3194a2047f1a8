#include "cli/review/page.h"

#include <stdlib.h>

/* The files in page/. */
extern const char review_frame_html[], review_style_css[], review_words_js[], review_table_js[], review_charts_js[],
    review_sections_js[];

/* No name can close the element that holds the figures, since no < is left in them. The caller owns the text. */
static GString *embeddable_json(const Review *review, GError **err)
{
    char *json = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&json, &length);

    if (!memory) {
        error_set_errno(err, "could not make the page");
        return NULL;
    }
    bool is_printed = tables_print_json(review, NULL, memory, err);
    fclose(memory);

    GString *safe = is_printed ? g_string_sized_new(length) : NULL;
    for (size_t i = 0; safe && i < length; i++)
        g_string_append_len(safe, json[i] == '<' ? "\\u003c" : &json[i], json[i] == '<' ? -1 : 1);
    free(json);
    return safe;
}

bool page_print(const Review *review, FILE *stream, GError **err)
{
    g_autoptr(GString) figures = embeddable_json(review, err);
    g_autoptr(GString) page = g_string_new(review_frame_html);
    g_autofree char *script = g_strconcat(review_words_js, review_table_js, review_charts_js, review_sections_js, NULL);

    if (!figures)
        return false;
    g_string_replace(page, "/* STYLE */", review_style_css, 1);
    g_string_replace(page, "/* SCRIPT */", script, 1);
    g_string_replace(page, "/* FIGURES */", figures->str, 1);
    return fputs(page->str, stream) != EOF || error_set_errno(err, "could not write the page");
}
