#include "common/conf/scheduling.h"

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
        if (list_contains(text, word->text))
            mode |= word->value;
    return mode;
}
