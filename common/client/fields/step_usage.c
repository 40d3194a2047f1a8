/* Some forty fields are one statistic of one measure, or a list of them, so two getters serve them all. */
#include "common/client/fields/step_usage.h"

#include <math.h>

#include "common/client/history/row.h"
#include "common/client/table/json.h"

static const char units[] = "KMGTP";

enum scale {
    SCALE_MICROSECONDS,
    SCALE_KILOBYTES,
    SCALE_MEGABYTES,
    SCALE_COUNT
};

static const struct {
    const char *in_name;
    const char *resource;
    size_t offset;
    enum scale scale;
} kinds[MEASURE_KINDS] = {
    [MEASURE_CPU] = {"CPU", "cpu", offsetof(StepUsage, cpu_microseconds), SCALE_MICROSECONDS},
    [MEASURE_READ] = {"DiskRead", "fs/disk", offsetof(StepUsage, read_bytes), SCALE_MEGABYTES},
    [MEASURE_RESIDENT] = {"RSS", "mem", offsetof(StepUsage, resident_bytes), SCALE_KILOBYTES},
    [MEASURE_PAGES] = {"Pages", "pages", offsetof(StepUsage, major_faults), SCALE_COUNT},
    [MEASURE_VIRTUAL] = {"VMSize", "vmem", offsetof(StepUsage, virtual_bytes), SCALE_KILOBYTES},
    [MEASURE_WRITTEN] = {"DiskWrite", "fs/disk", offsetof(StepUsage, written_bytes), SCALE_MEGABYTES},
};

const char *measure_format_size(double amount, char unit, const struct history_cell_context *context, arena *pool)
{
    const char *shown = strchr(units, unit);

    if (amount == 0)
        return "0";
    if (context->unit) {
        amount *= pow(1024, (double)(shown - strchr(units, context->unit)));
        shown = &context->unit;
    }
    /* Slurm goes up a unit only where that loses nothing, and stops at halves. */
    while (!context->unit && !context->raw_sizes && amount >= 1024 && fmod(amount, 512) == 0 && shown[1]) {
        amount /= 1024;
        shown++;
    }
    return arena_printf(pool, "%.*f%c", amount == floor(amount) ? 0 : 2, amount, *shown);
}

const char *measure_resource(enum measure_kind kind)
{
    return kinds[kind].resource;
}

bool measure_is_output(enum measure_kind kind)
{
    return kind == MEASURE_WRITTEN;
}

const Measure *measure_of(const StepView *step, enum measure_kind kind)
{
    return step && step->usage ? G_STRUCT_MEMBER(const Measure *, step->usage, kinds[kind].offset) : NULL;
}

static const char *format_amount(uint64_t amount, enum scale scale, const struct field_scope *scope)
{
    if (scale == SCALE_MICROSECONDS)
        return arena_adopt(scope->pool, duration_format((int64_t)(amount / G_USEC_PER_SEC), DURATION_FULL));
    if (scale == SCALE_KILOBYTES)
        return measure_format_size((double)(amount >> 10), 'K', scope->context, scope->pool);
    if (scale == SCALE_MEGABYTES)
        return measure_format_size((double)amount / (1 << 20), 'M', scope->context, scope->pool);
    return arena_printf(scope->pool, "%" G_GUINT64_FORMAT, amount);
}

/* JSON has bytes, and seconds. */
static struct cell amount_cell(uint64_t amount, enum scale scale, const struct field_scope *scope)
{
    if (!scope->json)
        return cell_text(format_amount(amount, scale, scope));
    return scale == SCALE_MICROSECONDS ? cell_decimal((double)amount / G_USEC_PER_SEC, 6)
                                       : cell_number((int64_t)amount);
}

static struct cell statistic_cell(const StepView *step, const Measure *measure, enum scale scale,
                                  const struct field_scope *scope)
{
    const char *name = scope->field->name;
    bool is_min = strstr(name, "Min");

    if (g_str_has_suffix(name, "Node"))
        return cell_text(is_min ? measure->min_node : measure->max_node);
    if (g_str_has_suffix(name, "Task"))
        return amount_cell(is_min ? measure->min_task : measure->max_task, SCALE_COUNT, scope);
    if (strstr(name, "Ave"))
        return amount_cell(measure->total / MAX(step->task_count, 1), scale, scope);
    if (strstr(name, "Tot"))
        return amount_cell(measure->total, scale, scope);
    return amount_cell(is_min ? measure->min : measure->max, scale, scope);
}

struct cell measure_cell(const void *row, const struct field_scope *scope)
{
    const StepView *step = ((const struct history_row *)row)->step;

    for (enum measure_kind kind = 0; kind < MEASURE_KINDS; kind++) {
        const Measure *measure = measure_of(step, kind);

        if (measure && strstr(scope->field->name, kinds[kind].in_name))
            return statistic_cell(step, measure, kinds[kind].scale, scope);
    }
    return cell_none();
}

struct cell measure_list_cell(const void *row, const struct field_scope *scope)
{
    const StepView *step = ((const struct history_row *)row)->step;
    bool wants_output = strstr(scope->field->name, "Out");
    g_autoptr(GString) list = g_string_new(NULL);
    json_t *object = scope->json ? json_object() : NULL;

    for (enum measure_kind kind = 0; kind < MEASURE_KINDS; kind++) {
        const Measure *measure = measure_is_output(kind) == wants_output ? measure_of(step, kind) : NULL;
        enum scale scale = kinds[kind].scale == SCALE_MEGABYTES ? SCALE_COUNT : kinds[kind].scale;
        const struct cell value = measure ? statistic_cell(step, measure, scale, scope) : cell_none();

        if (value.kind != CELL_NONE && object)
            json_object_set_new(object, kinds[kind].resource, json_of_cell(scope->field, &value));
        else if (value.kind != CELL_NONE)
            g_string_append_printf(list, "%s%s=%s", list->len ? "," : "", kinds[kind].resource, value.text);
    }
    return object ? cell_json(object, scope->pool) : cell_text(arena_strdup(scope->pool, list->str));
}
