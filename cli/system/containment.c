#include "cli/system/containment.h"

#include <glob.h>
#include <stdio.h>

#include "cli/system/confs.h"
#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/process/spawn.h"
#include "common/text/lines.h"
#include "common/text/list.h"

static const char script_keys[] =
    "Prolog,Epilog,TaskProlog,TaskEpilog,PrologSlurmctld,EpilogSlurmctld,MailProg,HealthCheckProgram";

static bool matches_a_file(const char *pattern)
{
    glob_t found = {0};
    bool matches = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    return matches;
}

static bool has_companion(const struct system *system, const struct cluster *cluster, const char *name)
{
    return cluster->source_folder &&
           g_file_test(arena_printf(system->pool, "%s/%s", cluster->source_folder, name), G_FILE_TEST_EXISTS);
}

const char *containment_local_value(const struct system *system, const struct cluster *cluster, struct conf_pair pair)
{
    if (g_ascii_strcasecmp(pair.key, "JobScratchDir") == 0)
        return system_path(system, "%s/scratch", cluster->name);
    if (g_ascii_strcasecmp(pair.key, "JobPrivateTmpDir") == 0)
        return system_path(system, "%s/tmp", cluster->name);
    if (g_ascii_strcasecmp(pair.key, "JobSubmitPlugins") == 0)
        return strstr(pair.value, "lua") && has_companion(system, cluster, SUBMIT_SCRIPT_NAME) ? "lua" : NULL;
    return !list_contains_any_case(script_keys, pair.key) || matches_a_file(pair.value) ? pair.value : NULL;
}

static bool copy_file(const char *source, const char *target, const char *last_word, bool *changed, GError **err)
{
    if (!g_file_test(source, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *text = lines_read_file(source, READER_MAX_BYTES, err);
    g_autofree char *wanted = text ? g_strconcat(text, last_word, NULL) : NULL;
    g_autofree char *present = lines_read_file(target, READER_MAX_BYTES, NULL);
    if (!wanted || g_strcmp0(wanted, present) == 0)
        return wanted != NULL;
    *changed = true;
    return system_write(target, wanted, 0644, err);
}

/* Burst buffers go in the system's own folder, whatever their Directory. */
static const char *buffer_directory_line(const struct system *system, const struct cluster *cluster)
{
    const char *source = arena_printf(system->pool, "%s/burst_buffer.conf", cluster->source_folder);
    g_autoptr(GString) line = g_string_new("\n");
    struct buffer_conf buffers = {0};
    if (!setting_load_file(buffer_settings, &buffers, system->pool, source, FINDING_INVALID, NULL) ||
        !buffers.directory)
        return NULL;
    reader_append_pair(line, "Directory", system_path(system, "buffers"));
    return arena_printf(system->pool, "%s\n", line->str);
}

bool containment_copy_files(const struct system *system, const struct cluster *cluster, bool *changed, GError **err)
{
    static const char *const names[] = {"burst_buffer.conf", "cgroup.conf",   "gres.conf",
                                        "nonstop.conf",      "topology.conf", SUBMIT_SCRIPT_NAME};
    for (size_t i = 0; cluster->source_folder && i < G_N_ELEMENTS(names); i++)
        if (!copy_file(arena_printf(system->pool, "%s/%s", cluster->source_folder, names[i]),
                       system_path(system, "%s/%s", cluster->name, names[i]),
                       i == 0 ? buffer_directory_line(system, cluster) : NULL, changed, err))
            return false;
    return true;
}

static bool report_cluster(const struct system *system, const struct cluster *cluster, GError **err)
{
    const char *path = confs_cluster_path(system, cluster);
    g_autoptr(slurm_conf) conf = conf_load_source((struct conf_source){path, .globals_only = true}, err);
    if (!conf ||
        !(conf->launch.task_plugins || conf->launch.tracking == TRACKING_CGROUP || conf_wants_extern_step(conf)))
        return conf != NULL;

    const char *words[] = {
        arena_printf(system->pool, "%s/skerry-noded", system->programs), "-D", "--check", "-f", path, NULL};
    g_autofree char *shortfalls = NULL;
    if (!spawn_run(&(struct spawn_spec){words}, NULL, &shortfalls, NULL, err))
        return false;
    for (struct lines lines = {shortfalls}; lines_next(&lines);)
        if (*lines.line)
            printf("Cluster %s %s\n", cluster->name, lines.line);
    return true;
}

bool containment_report(const struct system *system, GError **err)
{
    EACH_ITEM (const struct cluster, cluster, system->clusters)
        if (!report_cluster(system, cluster, err))
            return false;
    return true;
}
