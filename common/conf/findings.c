#include "common/conf/findings.h"

#include "common/base/each.h"

findings *findings_new(void)
{
    findings *found = g_new(findings, 1);

    *found = (findings){g_ptr_array_new(), arena_new()};
    return found;
}

void findings_free(findings *found)
{
    g_ptr_array_unref(found->items);
    arena_free(found->pool);
    g_free(found);
}

static void add_copy(findings *found, struct finding finding)
{
    finding.place = arena_strdup(found->pool, finding.place);
    finding.key = arena_strdup(found->pool, finding.key);
    finding.text = arena_strdup(found->pool, finding.text);
    g_ptr_array_add(found->items, arena_copy(found->pool, &finding, sizeof finding));
}

void findings_add(findings *found, enum finding_kind kind, const struct conf_line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *place = line->number ? g_strdup_printf("%s:%u", line->file, line->number) : g_strdup(line->file);
    g_autofree char *text = g_strdup_printf("%s: %s", place, what);
    add_copy(found, (struct finding){kind, place, line->count ? line->pairs->key : NULL, text});
}

void findings_copy(findings *found, const findings *others)
{
    EACH_ITEM (const struct finding, finding, others->items)
        add_copy(found, *finding);
}

void findings_make_unsafe(findings *found, const char *key, const char *advice)
{
    EACH_ITEM (struct finding, finding, found->items) {
        if (finding->kind != FINDING_UNUSED || !finding->key || g_ascii_strcasecmp(finding->key, key) != 0)
            continue;
        finding->kind = FINDING_UNSAFE;
        finding->text = arena_printf(found->pool, "%s: %s cannot be honoured: %s", finding->place, key, advice);
    }
}

bool findings_check(const findings *found, enum finding_kind least, GError **err)
{
    const struct finding *worst = NULL;
    size_t count = 0;

    EACH_ITEM (const struct finding, finding, found->items) {
        if (finding->kind < least)
            continue;
        count++;
        if (!worst || finding->kind > worst->kind)
            worst = finding;
    }
    if (count > 1)
        return error_set(err, ERR__BAD_INPUT, "%s (and %zu more, which skerry check lists)", worst->text, count - 1);
    return !worst || error_set(err, ERR__BAD_INPUT, "%s", worst->text);
}
