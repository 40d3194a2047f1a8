#include "cli/submit/script.h"

#include <string.h>
#include <unistd.h>

#include "common/base/limits.h"
#include "common/text/lines.h"

static char *read_file(const char *path, struct script *script, arena *pool, GError **err)
{
    g_autofree char *on_path = access(path, F_OK) == 0 ? NULL : g_find_program_in_path(path);
    char *text = lines_read_file(on_path ? on_path : path, MAX_SCRIPT_BYTES, err);
    if (!text)
        error_prefix(err, "Unable to open file %s", path);
    script->name = arena_adopt(pool, g_path_get_basename(path));
    script->path = arena_adopt(pool, g_canonicalize_filename(on_path ? on_path : path, NULL));
    return text;
}

bool script_read(const char *path, struct script *script, arena *pool, GError **err)
{
    *script = (struct script){.name = "sbatch"};
    char *text = path ? read_file(path, script, pool, err)
                      : lines_read_descriptor(STDIN_FILENO, "standard input", MAX_SCRIPT_BYTES, err);
    if (!text)
        return false;
    script->text = arena_adopt(pool, text);
    if (text[strspn(text, " \t\n")] == '\0')
        return error_set(err, ERR__BAD_INPUT, "Batch script is empty!");
    if (!g_str_has_prefix(text, "#!"))
        return error_set(err, ERR__BAD_INPUT,
                         "This does not look like a batch script: its first line must name an interpreter, "
                         "as \"#!/bin/sh\" does");
    return true;
}

struct script script_wrap(const char *command, arena *pool)
{
    return (struct script){
        arena_printf(pool, "#!/bin/sh\n# This script was created by sbatch --wrap.\n\n%s\n", command), "wrap"};
}
