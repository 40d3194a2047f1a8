#include "noded/job/ready_file.h"

#include <string.h>
#include <unistd.h>

#include "noded/spool/ready_format.h"
#include "noded/step/folders.h"
#include "noded/step/task_variables.h"

static char *ready_file_path(const struct step *step)
{
    g_autofree char *name = spool_job_name(step->key);
    return spool_file_path(step->spool, SPOOL_READY_FILE, name);
}

static void add_entry(GString *entries, enum ready_entry kind, const char *text)
{
    g_string_append_len(g_string_append_c(entries, kind), text, (gssize)strlen(text) + 1);
}

/* A login keeps its own PATH. */
static void add_variables(GString *entries, const struct step *step)
{
    g_autoptr(variables) environment = variables_new();
    task_variables_add_job(environment, step);
    variables_set(environment, "PATH", NULL);
    g_autofree char **list = variables_list(environment);
    for (char **assignment = list; *assignment; assignment++)
        add_entry(entries, READY_VARIABLE, *assignment);
}

bool ready_file_write(const struct step *step, GError **err)
{
    g_autofree char *path = ready_file_path(step);
    g_autofree char *uid = g_strdup_printf("%u", step->user->uid);
    g_autoptr(GString) entries = g_string_new(NULL);
    g_auto(GStrv) procs_files = cgroup_procs_files(step->group);
    const char *sources[PRIVATE_TMP_FOLDERS];
    bool has_private_tmp = folders_private_tmp(step, sources);
    add_entry(entries, READY_USER, uid);
    for (char **procs_file = procs_files; *procs_file; procs_file++)
        add_entry(entries, READY_CGROUP, *procs_file);
    for (int i = 0; has_private_tmp && i < PRIVATE_TMP_FOLDERS; i++)
        add_entry(entries, READY_PRIVATE_TMP, sources[i]);
    add_variables(entries, step);
    return g_file_set_contents_full(path, entries->str, (gssize)entries->len, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    err);
}

void ready_file_remove(const struct step *step)
{
    g_autofree char *path = ready_file_path(step);
    unlink(path);
}

bool ready_file_exists(const struct step *step)
{
    g_autofree char *path = ready_file_path(step);
    return access(path, F_OK) == 0;
}
