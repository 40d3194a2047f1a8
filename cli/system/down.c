/* skerry down: stops a private system, jobs included, and keeps its data. */
#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/system/services.h"

const struct option_syntax down_syntax = {
    .operands = "DIR",
    .summary = "Stop the system in DIR, and its running jobs. Its data stays, and \"skerry up DIR\" resumes it.",
};

static bool stop(char **operands, GError **err)
{
    if (!operands[0] || !*operands[0] || operands[1])
        return error_set(err, ERR__BAD_INPUT, "name one folder: skerry down DIR");

    g_autoptr(private_system) system = system_new(operands[0], err);
    if (!system)
        return false;
    if (!system_exists(system))
        return error_set(err, ERR__NOT_FOUND, "there is no system in %s", system->folder);
    return system_lock(system, err) && system_load(system, err) && services_stop_all(system, err);
}

int down_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    char **operands = option_parse(&down_syntax, arguments, NULL, pool, err);

    return operands && stop(operands, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
