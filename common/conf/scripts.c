#include "common/conf/scripts.h"

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/list.h"

const struct setting_word scripts_completion_words[] = {
    {"jobcomp/none", COMPLETION_NONE}, {"jobcomp/script", COMPLETION_SCRIPT},  {"jobcomp/filetxt", WORD_UNUSED},
    {"jobcomp/mysql", WORD_UNUSED},    {"jobcomp/elasticsearch", WORD_UNUSED}, {"jobcomp/kafka", WORD_UNUSED},
    {"jobcomp/lua", WORD_UNUSED},      {"jobcomp/slurmdbd", WORD_UNUSED},      {0},
};

static void read_plugins(struct conf *conf)
{
    g_autoptr(GPtrArray) plugins = list_split(conf->scripts.submit_plugins);

    EACH_ITEM (const char, plugin, plugins) {
        if (list_contains_any_case("lua,job_submit/lua", plugin))
            conf->scripts.has_submit_script = true;
        else if (!list_contains_any_case("none,job_submit/none", plugin))
            g_ptr_array_add(conf->unsafe, g_strdup_printf("%s: JobSubmitPlugins=%s cannot be honoured: put its rules "
                                                          "in " SUBMIT_SCRIPT_NAME,
                                                          conf->path, plugin));
    }
}

bool scripts_conf_finish(struct conf *conf, GError **err)
{
    struct scripts_conf *scripts = &conf->scripts;

    read_plugins(conf);
    if (scripts->completion_type == COMPLETION_NONE && scripts->completion_script)
        g_ptr_array_add(conf->unused,
                        g_strdup_printf("%s: JobCompLoc is not used without JobCompType=jobcomp/script", conf->path));
    return scripts->completion_type == COMPLETION_NONE ||
           (scripts->completion_script && g_path_is_absolute(scripts->completion_script)) ||
           error_set(err, ERR__BAD_INPUT, "%s: JobCompType=jobcomp/script needs a program's whole path in JobCompLoc",
                     conf->path);
}
