#include "common/job/ref.h"

#include <string.h>

#include "common/text/indexset.h"
#include "common/text/number.h"

static bool scan_number(const char **cursor, uint32_t max, uint32_t *value)
{
    uint64_t number = 0;
    if (!number_scan(cursor, &number) || number > max)
        return false;
    *value = (uint32_t)number;
    return true;
}

/* "3", "3-5" or "[3-5,9]". The "%4" that squeue prints inside the brackets is passed over. */
static bool scan_tasks(const char **cursor, JobRef *ref, arena *pool)
{
    bool bracketed = **cursor == '[';
    const char *start = *cursor + bracketed;
    const char *end = start + strspn(start, bracketed ? "0123456789-:," : "0123456789-");
    ref->tasks = arena_printf(pool, "%.*s", (int)(end - start), start);
    if (bracketed && *end == '%')
        end += 1 + strspn(end + 1, "0123456789");
    if (bracketed && *end++ != ']')
        return false;
    *cursor = end;
    g_autoptr(bitmap) tasks = indexset_parse(ref->tasks, INDEXSET_LIMIT, NULL);
    return tasks != NULL;
}

static bool parse_step(const char *text, uint32_t *step)
{
    if (g_ascii_strcasecmp(text, "batch") == 0)
        *step = SPECIAL_STEP__BATCH;
    else if (g_ascii_strcasecmp(text, "extern") == 0)
        *step = SPECIAL_STEP__EXTERN;
    else
        return number_parse_u32(text, 0, SPECIAL_STEP__BATCH - 1, step, NULL);
    return true;
}

static bool parse_parts(const char *text, JobRef *ref, arena *pool)
{
    if (!scan_number(&text, UINT32_MAX, &ref->id) || ref->id == 0)
        return false;
    if (g_str_has_prefix(text, "_*")) {
        text += 2;
    } else if (*text == '_') {
        text++;
        if (!scan_tasks(&text, ref, pool))
            return false;
    } else if (*text == '+') {
        text++;
        ref->has_component = true;
        if (!scan_number(&text, UINT16_MAX, &ref->component))
            return false;
    }
    ref->has_step = *text == '.';
    return ref->has_step ? parse_step(text + 1, &ref->step) : *text == '\0';
}

JobRef *job_ref_parse(const char *text, arena *pool, GError **err)
{
    JobRef *ref = PB_NEW(pool, job_ref);
    if (parse_parts(text, ref, pool))
        return ref;
    error_set(err, ERR__INVALID_JOB, "\"%s\" is not like 12, 12_3, 12_[3-5], 12+1 or 12.0", text);
    return NULL;
}

static size_t item_length(const char *list)
{
    size_t length = 0;
    for (bool bracketed = false; list[length] && (bracketed || !strchr(", \t\n", list[length])); length++)
        bracketed = list[length] == '[' || (bracketed && list[length] != ']');
    return length;
}

bool job_ref_parse_list(const char *list, JobFilter *filter, arena *pool, GError **err)
{
    while (*list) {
        size_t length = item_length(list);
        if (length > 0) {
            g_autofree char *item = g_strndup(list, length);
            JobRef *ref = job_ref_parse(item, pool, err);
            if (!ref)
                return false;
            PB_ADD(pool, filter, jobs, ref);
        }
        list += MAX(length, 1);
    }
    return true;
}

const char *job_ref_step_name(uint32_t step, arena *pool)
{
    if (step == SPECIAL_STEP__BATCH)
        return "batch";
    return step == SPECIAL_STEP__EXTERN ? "extern" : arena_printf(pool, "%u", step);
}

char *job_ref_format(const JobRef *ref, arena *pool)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%u", ref->id);
    if (ref->tasks)
        g_string_append_printf(text, strpbrk(ref->tasks, "-,") ? "_[%s]" : "_%s", ref->tasks);
    if (ref->has_component)
        g_string_append_printf(text, "+%u", ref->component);
    if (ref->has_step)
        g_string_append_printf(text, ".%s", job_ref_step_name(ref->step, pool));
    return arena_strdup(pool, text->str);
}
