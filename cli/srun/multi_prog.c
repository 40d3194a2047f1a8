#include "cli/srun/multi_prog.h"

#include "cli/option/keyword.h"
#include "common/base/limits.h"
#include "common/text/indexset.h"
#include "common/text/lines.h"

static bool add_program(const char *line, TaskSetup *setup, arena *pool, GError **err)
{
    char **words = keyword_split_line(line, pool, err);
    if (!words || !words[0])
        return words != NULL;
    if (!words[1])
        return error_set(err, ERR__BAD_INPUT, "no program follows the ranks \"%s\"", words[0]);

    Program *program = PB_NEW(pool, program);
    if (!g_str_equal(words[0], "*")) {
        g_autoptr(bitmap) ranks = indexset_parse(words[0], INDEXSET_LIMIT, err);
        if (!ranks)
            return false;
        program->ranks = words[0];
    }
    for (char **word = words + 1; *word; word++)
        PB_ADD(pool, program, arguments, *word);
    PB_ADD(pool, setup, programs, program);
    return true;
}

bool multi_prog_read(const char *path, TaskSetup *setup, arena *pool, GError **err)
{
    g_autofree char *text = lines_read_file(path, MAX_SCRIPT_BYTES, err);
    if (!text)
        return false;
    for (struct lines lines = {text}; lines_next(&lines);)
        if (!add_program(lines.line, setup, pool, err))
            return error_prefix(err, "%s:%u", path, lines.number);
    return setup->n_programs > 0 || error_set(err, ERR__BAD_INPUT, "%s names no program", path);
}
