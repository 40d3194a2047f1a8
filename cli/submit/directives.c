#include "cli/submit/directives.h"

#include <string.h>

#include "cli/option/keyword.h"
#include "cli/submit/pbs.h"
#include "common/text/list.h"

static bool add_words(const char *line, GPtrArray *words, arena *pool, GError **err)
{
    char **split = keyword_split_line(line, pool, err);
    for (char **word = split; word && *word; word++)
        g_ptr_array_add(words, *word);
    return split != NULL;
}

/* The next line, which the caller frees; NULL at the first command. */
static char *next_comment(const char **script)
{
    const char *start = *script, *end = strchrnul(start, '\n');
    const char *first = start + strspn(start, " \t\f\v");
    if (!*start || (first < end && *first != '#'))
        return NULL;
    *script = *end ? end + 1 : end;
    return g_strndup(start, end - start);
}

/* The words of all the lines that start with marker, as one list that NULL ends. */
static GPtrArray *collect_words(const char *script, const char *marker, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (unsigned number = 1;; number++) {
        g_autofree char *line = next_comment(&script);
        if (!line)
            break;
        if (g_str_has_prefix(line, marker) && !add_words(line + strlen(marker), words, pool, err)) {
            error_prefix(err, "line %u", number);
            return NULL;
        }
    }
    g_ptr_array_add(words, NULL);
    return g_steal_pointer(&words);
}

/* In "--time = 10" the fault is the value, so that is checked first. */
static bool refuse_stray_word(const struct option_line *line, arena *pool, GError **err)
{
    struct option_given *last = line->count > 0 ? &line->given[line->count - 1] : NULL;
    struct job_options scratch = {JOB_SPEC__INIT};
    if (last && last->row->offset < sizeof scratch &&
        !option_apply(&(struct option_line){last, 1}, &scratch, pool, err))
        return false;
    return error_set(err, ERR__BAD_INPUT, "Invalid directive found in batch script: %s", line->operands[0]);
}

bool directives_read(const struct option_syntax *syntax, const char *script, struct components *components, arena *pool,
                     GError **err)
{
    g_autoptr(GPtrArray) words = collect_words(script, "#SBATCH", pool, err);
    if (!words)
        return false;
    char **rest = (char **)words->pdata;
    for (size_t index = 0;; index++) {
        struct component *component = components_at(components, index, err);
        struct option_line *line = component ? option_scan(syntax, rest, pool, err) : NULL;
        if (!line)
            return false;
        component->sources[FROM_SCRIPT] = line;
        if (!component->sources[FROM_ENVIRONMENT])
            component->sources[FROM_ENVIRONMENT] = option_scan_environment(syntax, &(struct option_line){0}, pool);
        if (!line->operands[0])
            return true;
        if (!list_contains_any_case("hetjob,packjob", line->operands[0]))
            return refuse_stray_word(line, pool, err);
        rest = line->operands + 1;
    }
}

bool directives_read_pbs(const struct option_syntax *syntax, const char *script, struct components *components,
                         arena *pool, GError **err)
{
    g_autoptr(GPtrArray) words = collect_words(script, "#PBS", pool, err);
    if (!words)
        return false;
    g_autoptr(GPtrArray) translated = pbs_translate((char **)words->pdata, pool);
    components->items[0].sources[FROM_PBS] = option_scan(syntax, (char **)translated->pdata, pool, err);
    return components->items[0].sources[FROM_PBS] != NULL;
}

const char *directives_read_buffers(const char *script, const char *given, arena *pool)
{
    g_autoptr(GString) found = g_string_new(given);
    for (char *line; (line = next_comment(&script)); g_free(line))
        if ((g_str_has_prefix(line, "#BB") || g_str_has_prefix(line, "#DW")) && g_ascii_isspace(line[strlen("#DW")]) &&
            strchr(line, '='))
            g_string_append_printf(found, "%s%s", found->len ? "\n" : "", line);
    return found->len ? arena_strdup(pool, found->str) : NULL;
}
