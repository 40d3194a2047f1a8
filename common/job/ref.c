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

char *job_id_format(struct job_id_parts parts, arena *pool)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%u", parts.id);
    if (parts.has_task)
        g_string_append_printf(text, "_%u", parts.task);
    else if (parts.tasks && parts.throttle)
        g_string_append_printf(text, "_[%s%%%u]", parts.tasks, parts.throttle);
    else if (parts.tasks)
        g_string_append_printf(text, "_[%s]", parts.tasks);
    if (parts.has_component)
        g_string_append_printf(text, "+%u", parts.component);
    if (parts.has_step)
        g_string_append_printf(text, ".%s", job_ref_step_name(parts.step, pool));
    return arena_adopt(pool, g_string_free(text, false));
}

struct job_id_parts job_id_of_view(const JobView *job)
{
    const ArrayView *array = job->array;

    if (array && (array->has_task || array->pending))
        return (struct job_id_parts){array->id, array->has_task, array->task, array->pending, array->throttle};
    if (job->has_het_id)
        return (struct job_id_parts){job->het_id, .has_component = true, .component = job->component};
    return (struct job_id_parts){job->id};
}

struct job_id_parts job_id_of_step(const StepView *step)
{
    struct job_id_parts parts = {step->job};

    if (step->array)
        parts = (struct job_id_parts){step->array->id, .has_task = true, .task = step->array->task};
    else if (step->has_het_id)
        parts = (struct job_id_parts){step->het_id, .has_component = true, .component = step->component};
    parts.has_step = true;
    parts.step = step->id;
    return parts;
}

char *job_ref_format(const JobRef *ref, arena *pool)
{
    struct job_id_parts parts = {.id = ref->id,
                                 .tasks = ref->tasks,
                                 .has_component = ref->has_component,
                                 .component = ref->component,
                                 .has_step = ref->has_step,
                                 .step = ref->step};

    parts.has_task = ref->tasks && number_parse_u32(ref->tasks, 0, UINT32_MAX, &parts.task, NULL);
    return job_id_format(parts, pool);
}
