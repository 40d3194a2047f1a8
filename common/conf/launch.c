#include "common/conf/launch.h"

#include <string.h>
#include <sys/resource.h>

#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/number.h"

const struct setting_word launch_tracking_words[] = {
    {"proctrack/linuxproc", TRACKING_DESCENDANTS},
    {"proctrack/pgid", TRACKING_DESCENDANTS},
    {"proctrack/cgroup", TRACKING_CGROUP},
    {0},
};

const struct setting_word launch_task_plugin_words[] = {
    {"task/none", 0},
    {"task/affinity", TASK_PLUGIN_AFFINITY},
    {"task/cgroup", TASK_PLUGIN_CGROUP},
    {"none", 0},
    {"affinity", TASK_PLUGIN_AFFINITY},
    {"cgroup", TASK_PLUGIN_CGROUP},
    {0},
};

/* Prologs always run as soon as a job has its nodes, and X11 forwarding needs no switch. */
const struct setting_word launch_prolog_flag_words[] = {
    {"Contain", PROLOG_CONTAIN}, {"Alloc", 0}, {"X11", 0}, {"NoHold", 0}, {"Serial", PROLOG_SERIAL}, {0},
};

const struct setting_word launch_binding_words[] = {{"none"}, {"sockets"}, {"cores"}, {"threads"}, {0}};

#define LIMIT(name) LIMIT_BIT(RLIMIT_##name)

const struct setting_word launch_limit_words[] = {
    {"ALL", LIMIT(AS) | LIMIT(CORE) | LIMIT(CPU) | LIMIT(DATA) | LIMIT(FSIZE) | LIMIT(MEMLOCK) | LIMIT(NOFILE) |
                LIMIT(NPROC) | LIMIT(RSS) | LIMIT(STACK)},
    {"NONE", 0},
    {"AS", LIMIT(AS)},
    {"CORE", LIMIT(CORE)},
    {"CPU", LIMIT(CPU)},
    {"DATA", LIMIT(DATA)},
    {"FSIZE", LIMIT(FSIZE)},
    {"MEMLOCK", LIMIT(MEMLOCK)},
    {"NOFILE", LIMIT(NOFILE)},
    {"NPROC", LIMIT(NPROC)},
    {"RSS", LIMIT(RSS)},
    {"STACK", LIMIT(STACK)},
    {0},
};

SETTING_PARSER(parse_frequency)
{
    g_autofree char *for_tasks = strchr(text, '=') ? list_value(text, "task") : g_strdup(text);
    if (!for_tasks || strchr(text, ','))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not SECONDS or task=SECONDS", text);
    return setting_number.parse(row, for_tasks, field, pool, err);
}

SETTING_FORMATTER(format_frequency)
{
    return setting_number.format(row, field);
}

const struct setting_type launch_frequency_type = {parse_frequency, format_frequency};

SETTING_PARSER(parse_port_range)
{
    struct port_range *range = field;
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    if (g_strv_length(ends) != 2)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not FIRST-LAST", text);
    return number_parse_u32(ends[0], 1, UINT16_MAX, &range->first, err) &&
           number_parse_u32(ends[1], range->first, UINT16_MAX, &range->last, err);
}

SETTING_FORMATTER(format_port_range)
{
    const struct port_range *range = field;
    return g_strdup_printf("%u-%u", range->first, range->last);
}

const struct setting_type launch_port_range_type = {parse_port_range, format_port_range};

bool conf_wants_extern_step(const struct conf *conf)
{
    const struct launch_conf *launch = &conf->launch;
    return launch->prolog || launch->epilog || launch->prolog_flags & PROLOG_CONTAIN || launch->scratch_dir ||
           launch->private_tmp_dir || launch->usage_report;
}
