#include "cli/site/system_tools.h"

#include <stdio.h>

#include "common/process/spawn.h"

const char *tool_run(arena *pool, const char *const *argv, GError **err)
{
    int status = 0;
    char *output = NULL;
    g_autofree char *errors = NULL;

    if (!spawn_run(&(struct spawn_spec){argv, .folder = "/", .searches_path = true}, &status, &output, &errors, err))
        return NULL;
    arena_adopt(pool, output);
    if (status == 0)
        return output;
    if (*g_strstrip(errors))
        error_set(err, ERR__SYSTEM, "%s", errors);
    else if (!error_check_status(status, err))
        error_prefix(err, "%s", *argv);
    return NULL;
}

bool tool_write_file(const char *path, const char *text, mode_t mode, GError **err)
{
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  (int)mode, err))
        return false;
    printf("Wrote %s\n", path);
    return true;
}
