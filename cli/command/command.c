#include "cli/command/command.h"

#include <stdio.h>

#include "common/text/printable.h"

char *command_title(const struct command *command, const char *separator)
{
    return command->kind == VERB ? g_strconcat("skerry", separator, command->name, NULL) : g_strdup(command->name);
}

void command_report(const GError *err)
{
    g_autofree char *description = error_describe(err);
    command_note("error: %s", description);
}

bool command_explain(GError **err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *description = error_describe(*err);
    g_clear_error(err);
    return error_set(err, ERR__SYSTEM, "%s: %s", action, description);
}

void command_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    fflush(stdout);
    for (char **line = lines; *line; line++) {
        g_autofree char *printable = printable_copy(*line);
        fprintf(stderr, "%s: %s\n", g_get_prgname(), printable);
    }
}

static void print_notice(void *context G_GNUC_UNUSED, const char *text)
{
    command_note("%s", text);
}

client *command_open_client(GError **err)
{
    client *link = client_open(NULL, err);

    if (link)
        client_on_notice(link, print_notice, NULL);
    return link;
}
