#include "common/conf/scheduling.h"

#include <string.h>

#include "common/base/each.h"
#include "common/text/list.h"

const struct setting_word preempt_type_words[] = {
    {"preempt/none", PREEMPT_NOBODY},
    {"preempt/partition_prio", PREEMPT_BY_PARTITION},
    {"preempt/qos", PREEMPT_BY_QOS},
    {0},
};

const struct setting_word preempt_mode_words[] = {
    {"GANG", PREEMPT_GANG},       {"WITHIN", PREEMPT_WITHIN},   {"OFF", PREEMPT_OFF}, {"CANCEL", PREEMPT_CANCEL},
    {"REQUEUE", PREEMPT_REQUEUE}, {"SUSPEND", PREEMPT_SUSPEND}, {"CLUSTER", 0},       {0},
};

SETTING_PARSER(parse_preempt_mode)
{
    unsigned mode = 0;

    if (!setting_choices.parse(row, text, &mode, pool, err))
        return false;
    if (__builtin_popcount(mode & PREEMPT_ACTIONS) > 1)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" names more than one of OFF, CANCEL, REQUEUE and SUSPEND", text);
    *(unsigned *)field = mode;
    return true;
}

SETTING_FORMATTER(format_preempt_mode)
{
    return *(const unsigned *)field ? setting_choices.format(row, field) : NULL;
}

const struct setting_type preempt_mode_type = {parse_preempt_mode, format_preempt_mode};

unsigned preempt_mode_of_text(const char *text)
{
    unsigned mode = 0;

    for (const struct setting_word *word = preempt_mode_words; word->text; word++)
        if (list_contains_any_case(text, word->text))
            mode |= word->value;
    return mode;
}

#define FIELD(member) offsetof(struct scheduler_conf, member)

const struct setting scheduler_parameters[] = {
    {"default_queue_depth", &setting_positive, FIELD(queue_depth), "100",
     .help = "How many waiting jobs are passed before the rest is left to backfill"},
    {"bf_window", &setting_positive, FIELD(window),
     .help = "Book no job that would start more than this many minutes ahead"},
    {"bf_min_prio_reserve", &setting_number, FIELD(min_priority_to_book),
     .help = "Book only jobs of at least this priority"},
    {"bf_min_age_reserve", &setting_number, FIELD(min_age_to_book),
     .help = "Or those that have been eligible for this many seconds"},
    {"bf_max_job_test", &setting_positive, FIELD(max_jobs_tested), "500",
     .help = "How many waiting jobs of each partition are booked"},
    {"bf_max_job_part", &setting_number, FIELD(max_jobs_per_partition), .help = "How many of them are tried"},
    {"bf_max_job_user", &setting_number, FIELD(max_jobs_per_user), .help = "Likewise, for each user"},
    {"bf_max_job_user_part", &setting_number, FIELD(max_jobs_per_user_in_partition),
     .help = "Likewise, for each user in a partition"},
    {"bf_max_job_assoc", &setting_number, FIELD(max_jobs_per_association), .help = "Likewise, for each association"},
    {"bf_max_job_array_resv", &setting_number, FIELD(max_tasks_booked), "20",
     .help = "How many tasks of an array are booked"},
    {"max_switch_wait", &setting_number, FIELD(max_switch_wait), "300",
     .help = "The longest wait for `--switches`, in seconds"},
    {"max_array_tasks", &setting_number, FIELD(max_array_tasks), .help = "The most tasks in an array"},
    {"max_script_size", &setting_number, FIELD(max_script_bytes),
     .help = "The most bytes in a batch script, if that is to be less than 4 MB"},
    {0},
};

SETTING_PARSER(parse_scheduler_parameters)
{
    struct scheduler_conf conf = {*text ? arena_strdup(pool, text) : NULL};
    g_autoptr(GPtrArray) items = list_split(text);

    setting_set_defaults(scheduler_parameters, &conf, pool);
    EACH_ITEM (char, value, items) {
        char *key = strsep(&value, "=");

        if (setting_find(scheduler_parameters, key) &&
            !setting_apply(scheduler_parameters, &conf, pool, (struct conf_pair){key, value ? value : ""}, err))
            return false;
    }
    *(struct scheduler_conf *)field = conf;
    return true;
}

SETTING_FORMATTER(format_scheduler_parameters)
{
    return setting_text.format(row, &((const struct scheduler_conf *)field)->text);
}

const struct setting_type scheduler_parameters_type = {parse_scheduler_parameters, format_scheduler_parameters};
