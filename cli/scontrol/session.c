/* Choosing the cluster, and printing in the style that the options ask for. */
#include "cli/scontrol/session.h"

#include "cli/command/command.h"
#include "cli/print/printer.h"
#include "common/client/fields/job_cells.h"
#include "common/text/printable.h"

bool session_connect(struct session *session, struct source *to, GError **err)
{
    session->link = session->link ? session->link : command_open_client(err);

    const char *cluster = session->link ? client_cluster(session->link, session->cluster_name, err) : NULL;

    *to = (struct source){session->link, cluster, session->pool};
    return cluster != NULL;
}

bool session_connect_for_job(struct session *session, uint32_t job_id, struct source *to, GError **err)
{
    if (!session_connect(session, to, err))
        return false;
    if (!session->cluster_name && !session->local)
        to->cluster = client_origin(session->link, job_id, err);
    return to->cluster != NULL;
}

void *session_call(struct session *session, Verb verb, const void *request, GError **err)
{
    struct source to = {0};

    if (!session_connect(session, &to, err))
        return NULL;
    return client_call(to.link, to.pool, (struct call){verb, to.cluster, request}, err);
}

bool session_print(const struct session *session, const char *json_key, const struct field *fields,
                   const GPtrArray *rows, GError **err)
{
    const struct job_cell_context context = {session->link, .details = session->details};
    const enum print_style records = session->one_liners ? PRINT_ONE_LINERS : PRINT_RECORDS;
    const struct print_options style = {session->json ? PRINT_JSON : records, .json_key = json_key,
                                        .context = &context};
    g_autoptr(layout) columns = layout_new(fields);

    (session->json ? layout_add_json : layout_add_all)(columns);
    return printer_print(columns, style, rows, err);
}

bool session_print_line(const struct session *session, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *line = printable_copy(text);

    if (!session->quiet)
        puts(line);
    return true;
}

bool session_check_words(char **words, unsigned most, GError **err)
{
    return g_strv_length(words) <= most ||
           error_set(err, ERR__BAD_INPUT, "too many arguments: \"%s\" was not expected", words[most]);
}
