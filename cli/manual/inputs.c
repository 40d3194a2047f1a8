/* The commands do not link the daemons, so they ask them for their tables. */
#include "cli/manual/inputs.h"

#include <string.h>

#include "common/process/spawn.h"

char **inputs_run_program(const struct manual_inputs *inputs, const char *program, const char *option, GError **err)
{
    const char *argv[] = {arena_printf(inputs->pool, "%s/bin/%s", inputs->build, program), option, NULL};
    const struct spawn_spec spec = {argv, SPAWN_DESCRIPTORS(SPAWN_NULL, SPAWN_NULL, STDERR_FILENO)};
    char *output;
    int status;

    if (!spawn_run(&spec, &status, &output, NULL, err))
        return NULL;
    arena_adopt(inputs->pool, output);
    if (!error_check_status(status, err)) {
        error_prefix(err, "%s %s", program, option);
        return NULL;
    }

    char **lines = ARENA_NEW(inputs->pool, char *, strlen(output) + 2);

    for (char **line = lines; output; line++)
        *line = strsep(&output, "\n");
    return lines;
}

const struct dbd_row *inputs_dbd_table(const struct manual_inputs *inputs, const char *table)
{
    struct dbd_row *rows = ARENA_NEW(inputs->pool, struct dbd_row, g_strv_length(inputs->dbd_rows) + 1), *next = rows;

    for (char **line = inputs->dbd_rows; *line; line++) {
        char *rest = arena_strdup(inputs->pool, *line);

        if (g_str_equal(strsep(&rest, "\t"), table)) {
            next->term = strsep(&rest, "\t");
            next++->text = rest;
        }
    }
    return rows;
}
