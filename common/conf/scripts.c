#include "common/conf/scripts.h"

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/list.h"

const struct setting_word scripts_completion_words[] = {
    {"jobcomp/none", COMPLETION_NONE},
    {"jobcomp/script", COMPLETION_SCRIPT},
    {0},
};

SETTING_PARSER(parse_submit_plugins)
{
    struct scripts_conf *scripts = field;
    g_autoptr(GPtrArray) plugins = list_split(text);
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();

    setting_text.parse(row, text, &scripts->submit_plugins, pool, err);
    scripts->has_submit_script = false;
    EACH_ITEM (char, plugin, plugins) {
        if (list_contains_any_case("lua,job_submit/lua", plugin))
            scripts->has_submit_script = true;
        else if (!list_contains_any_case("none,job_submit/none", plugin))
            g_ptr_array_add(lacking, plugin);
    }
    g_autofree char *names = list_join(lacking);
    return lacking->len == 0 ||
           error_set(err, ERR__DISABLED, "%s cannot be honoured: put its rules in " SUBMIT_SCRIPT_NAME, names);
}

SETTING_FORMATTER(format_submit_plugins)
{
    return setting_text.format(row, &((const struct scripts_conf *)field)->submit_plugins);
}

const struct setting_type scripts_submit_plugins_type = {parse_submit_plugins, format_submit_plugins};

bool scripts_conf_finish(struct conf *conf, GError **err)
{
    struct scripts_conf *scripts = &conf->scripts;

    if (scripts->completion_type == COMPLETION_NONE && scripts->completion_script)
        findings_add(conf->findings, FINDING_UNUSED, &(struct conf_line){conf->path},
                     "JobCompLoc is not used without JobCompType=jobcomp/script");
    return scripts->completion_type == COMPLETION_NONE ||
           (scripts->completion_script && g_path_is_absolute(scripts->completion_script)) ||
           error_set(err, ERR__BAD_INPUT, "%s: JobCompType=jobcomp/script needs a program's whole path in JobCompLoc",
                     conf->path);
}
