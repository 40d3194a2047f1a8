#include "noded/job/ready_file.h"

#include <string.h>
#include <unistd.h>

#include "noded/spool/ready_format.h"
#include "noded/step/folders.h"
#include "noded/step/task_variables.h"

static char *ticket_path(const struct step *step)
{
    g_autofree char *name = spool_job_name(step->key);
    return spool_file_path(step->spool, SPOOL_TICKET, name);
}

static void add_entry(GString *ticket, enum ticket_entry kind, const char *text)
{
    g_string_append_len(g_string_append_c(ticket, kind), text, (gssize)strlen(text) + 1);
}

/* A login keeps its own PATH. */
static void add_variables(GString *ticket, const struct step *step)
{
    g_autoptr(variables) environment = variables_new();
    task_variables_add_job(environment, step);
    variables_set(environment, "PATH", NULL);
    g_autofree char **list = variables_list(environment);
    for (char **assignment = list; *assignment; assignment++)
        add_entry(ticket, TICKET_VARIABLE, *assignment);
}

bool ticket_issue(const struct step *step, GError **err)
{
    g_autofree char *path = ticket_path(step);
    g_autofree char *uid = g_strdup_printf("%u", step->user->uid);
    g_autoptr(GString) ticket = g_string_new(NULL);
    g_auto(GStrv) doors = cgroup_doors(step->group);
    const char *sources[PRIVATE_TMP_FOLDERS];
    bool has_private_tmp = folders_private_tmp(step, sources);
    add_entry(ticket, TICKET_USER, uid);
    for (char **door = doors; *door; door++)
        add_entry(ticket, TICKET_CGROUP, *door);
    for (int i = 0; has_private_tmp && i < PRIVATE_TMP_FOLDERS; i++)
        add_entry(ticket, TICKET_PRIVATE_TMP, sources[i]);
    add_variables(ticket, step);
    return g_file_set_contents_full(path, ticket->str, (gssize)ticket->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600, err);
}

void ticket_withdraw(const struct step *step)
{
    g_autofree char *path = ticket_path(step);
    unlink(path);
}

bool ticket_exists(const struct step *step)
{
    g_autofree char *path = ticket_path(step);
    return access(path, F_OK) == 0;
}
