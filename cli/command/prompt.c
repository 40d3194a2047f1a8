#include "cli/command/prompt.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/keyword.h"
#include "common/text/lines.h"

static bool run_line(prompt_command *run, void *context, const char *line)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;
    char **words = keyword_split_line(line, pool, &err);
    const bool succeeded = words && (!*words || run(context, words, pool, &err));

    if (err)
        command_report(err);
    return succeeded;
}

bool prompt_run(prompt_command *run, void *context, const bool *has_quit)
{
    const bool prompts = isatty(STDIN_FILENO);
    g_autoptr(GString) last = g_string_new(NULL);
    g_autofree char *line = NULL;
    size_t size = 0;
    bool succeeded = true;

    while (!*has_quit) {
        if (prompts)
            printf("%s: ", g_get_prgname());
        fflush(stdout);
        if (getline(&line, &size, stdin) < 0)
            break;
        if (!g_str_equal(g_strstrip(lines_clean(line)), "!!"))
            g_string_assign(last, line);
        succeeded &= run_line(run, context, last->str);
    }
    return succeeded;
}
