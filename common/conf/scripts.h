/* The settings of slurm.conf that name a site's own scripts for the start and the end of a job. */
#pragma once

#include "common/conf/setting.h"

#define SUBMIT_SCRIPT_NAME "job_submit.lua"

enum completion_type {
    COMPLETION_NONE,
    COMPLETION_SCRIPT,
};

struct scripts_conf {
    const char *submit_plugins;
    bool has_submit_script;  /* those include lua */
    uint32_t submit_timeout; /* seconds */
    enum completion_type completion_type;
    const char *completion_script;
    const char *plugstack;
};

extern const struct setting_word scripts_completion_words[];
extern const struct setting_type scripts_submit_plugins_type; /* struct scripts_conf */

/* Once slurm.conf has been read. */
struct conf;
bool scripts_conf_finish(struct conf *conf, GError **err);
