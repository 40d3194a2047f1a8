/* Expanding and folding host lists. These need no cluster, nor any slurm.conf. */
#include "cli/scontrol/actions.h"

#include <stdio.h>

#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/client/table/json.h"
#include "common/text/hostlist.h"
#include "common/text/lines.h"
#include "common/text/printable.h"

enum {
    MAX_HOST_FILE_BYTES = 16 << 20
};

static void print_line(const char *text)
{
    g_autofree char *line = printable_copy(text);

    puts(line);
}

bool scontrol_show_hostnames(struct session *session, char **words, GError **err)
{
    const char *list = *words ? *words : g_getenv("SLURM_JOB_NODELIST");

    list = list ? list : g_getenv("SLURM_NODELIST");
    if (!list)
        return error_set(err, ERR__BAD_INPUT, "host list is empty: give one, or set SLURM_JOB_NODELIST");

    g_autoptr(GPtrArray) names = session_check_words(words, 1, err) ? hostlist_expand(list, err) : NULL;

    if (!names)
        return false;

    json_t *array = session->json ? json_array() : NULL;

    EACH_ITEM (const char, name, names) {
        if (array)
            json_array_append_new(array, json_text(name));
        else
            print_line(name);
    }
    if (array)
        json_print_document("hostnames", array);
    return true;
}

static bool print_folded(const struct session *session, char **words, char *(*fold)(const GPtrArray *names),
                         GError **err)
{
    if (!*words)
        return error_set(err, ERR__BAD_INPUT, "host list is empty: give names, or the path of a file of them");
    if (!session_check_words(words, 1, err))
        return false;

    g_autofree char *list = **words == '/' ? lines_read_file(*words, MAX_HOST_FILE_BYTES, err) : g_strdup(*words);
    g_autoptr(GPtrArray) names = list ? hostlist_expand(list, err) : NULL;
    g_autofree char *folded = names ? fold(names) : NULL;

    if (folded && session->json)
        json_print_document("hostlist", json_text(folded));
    else if (folded)
        print_line(folded);
    return folded != NULL;
}

bool scontrol_show_hostlist(struct session *session, char **words, GError **err)
{
    return print_folded(session, words, hostlist_fold, err);
}

bool scontrol_show_sorted_hostlist(struct session *session, char **words, GError **err)
{
    return print_folded(session, words, hostlist_fold_sorted, err);
}
