#include "common/conf/launch.h"

#include <string.h>

#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/number.h"

const struct setting_word launch_tracking_words[] = {
    {"proctrack/linuxproc", TRACKING_DESCENDANTS},
    {"proctrack/pgid", TRACKING_DESCENDANTS},
    {"proctrack/cgroup", TRACKING_CGROUP},
    {"proctrack/cray_aries", WORD_UNUSED},
    {0},
};

const struct setting_word launch_task_plugin_words[] = {
    {"task/none", 0},
    {"task/affinity", TASK_PLUGIN_AFFINITY},
    {"task/cgroup", TASK_PLUGIN_CGROUP},
    {"none", 0},
    {"affinity", TASK_PLUGIN_AFFINITY},
    {"cgroup", TASK_PLUGIN_CGROUP},
    {"task/cray_aries", WORD_UNUSED},
    {0},
};

/* Prologs always run as soon as a job has its nodes, and X11 forwarding needs no switch. */
const struct setting_word launch_prolog_flag_words[] = {
    {"Contain", PROLOG_CONTAIN},
    {"Alloc", 0},
    {"X11", 0},
    {"NoHold", 0},
    {"DeferBatch", WORD_UNUSED},
    {"Serial", WORD_UNUSED},
    {"ForceRequeueOnFail", WORD_UNUSED},
    {0},
};

SETTING_PARSER(parse_frequency)
{
    g_autofree char *for_tasks = strchr(text, '=') ? list_value(text, "task") : g_strdup(text);
    if (for_tasks && !setting_number.parse(row, for_tasks, field, pool, err))
        return false;
    return (for_tasks && !strchr(text, ',')) || error_set(err, ERR__UNSUPPORTED, "only task= is used");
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
