#include "cli/submit/components.h"

#include <string.h>

#include "cli/command/command.h"
#include "cli/submit/job_values.h"

struct component *components_at(struct components *components, size_t index, GError **err)
{
    if (index >= MAX_JOB_COMPONENTS) {
        error_set(err, ERR__TOO_LARGE, "a job cannot have more than %d components", MAX_JOB_COMPONENTS);
        return NULL;
    }
    components->count = MAX(components->count, index + 1);
    return &components->items[index];
}

/* Ends the operands at the ":" that starts the next component, and returns that one's words. NULL if none does. */
static char **cut_at_separator(char **operands, enum command_place place)
{
    for (char **word = operands; *word && (word == operands || place == COMMAND_IN_EACH); word++) {
        if (g_str_equal(*word, ":")) {
            *word = NULL;
            return word + 1;
        }
    }
    return NULL;
}

struct components *components_scan(const struct option_syntax *syntax, char **arguments, enum command_place place,
                                   arena *pool, GError **err)
{
    struct components *components = ARENA_NEW(pool, struct components, 1);
    while (arguments) {
        struct component *component = components_at(components, components->count, err);
        struct option_line *line = component ? option_scan(syntax, arguments, pool, err) : NULL;
        if (!line)
            return NULL;
        component->sources[FROM_COMMAND_LINE] = line;
        component->sources[FROM_ENVIRONMENT] = option_scan_environment(syntax, line, pool);
        component->command = line->operands;
        arguments = cut_at_separator(line->operands, place);
    }
    return components;
}

static bool check_memory_options(const struct option_line *line, GError **err)
{
    const struct option_row *seen = NULL;
    for (size_t i = 0; i < line->count; i++) {
        const struct option_row *row = line->given[i].row;
        if (row->set != job_set_memory)
            continue;
        if (seen && seen != row)
            return error_set(err, ERR__BAD_INPUT, "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive");
        seen = row;
    }
    return true;
}

static bool carry_over(const struct option_line *earlier, struct job_options *options, arena *pool, GError **err)
{
    for (size_t i = 0; earlier && i < earlier->count; i++) {
        const struct option_line one = {&earlier->given[i], 1};
        if (one.given->table->rows != job_resource_options && !option_apply(&one, options, pool, err))
            return false;
    }
    return true;
}

bool components_apply(const struct components *components, size_t index, struct job_options *options, arena *pool,
                      GError **err)
{
    job_spec__init(&options->spec);
    for (enum option_source source = 0; source < OPTION_SOURCES; source++) {
        for (size_t earlier = 0; earlier < index; earlier++)
            if (!carry_over(components->items[earlier].sources[source], options, pool, err))
                return false;
        const struct option_line *own = components->items[index].sources[source];
        if (own && !(check_memory_options(own, err) && option_apply(own, options, pool, err)))
            return false;
    }
    return true;
}

void components_show(const struct components *components)
{
    static const char *const source_names[OPTION_SOURCES] = {"#PBS", "#SBATCH", "environment", "command line"};
    for (size_t index = 0; index < components->count; index++) {
        if (components->count > 1)
            command_note("component %zu", index);
        for (enum option_source source = 0; source < OPTION_SOURCES; source++) {
            const struct option_line *line = components->items[index].sources[source];
            for (size_t i = 0; line && i < line->count; i++) {
                const struct option_given *given = &line->given[i];
                command_note("%-20.*s: %s (%s)", option_name_length(given->row), given->row->name,
                             given->value ? given->value : "set", source_names[source]);
            }
        }
    }
}

int components_exit_status(const GError *err)
{
    static const char *const exit_with_one[] = {"Invalid numeric value", "mutually exclusive", "Unmatched quote"};
    for (size_t i = 0; i < G_N_ELEMENTS(exit_with_one); i++)
        if (strstr(err->message, exit_with_one[i]))
            return 1;
    return 255;
}
