/* The tables of sreport's options, time formats and conditions. */
#include "cli/sreport/settings.h"

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/option/keyword.h"
#include "common/client/users.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"
#include "common/text/timestamp.h"

enum {
    DEFAULT_TOP_COUNT = 10,
    OF_PEOPLE = FAMILY_CLUSTER | FAMILY_USER | FAMILY_JOB,
    ANY_FAMILY = OF_PEOPLE | FAMILY_RESERVATION,
};

/* The first is the default. */
static const struct time_format time_formats[] = {
    {"minutes", "Minutes", 60},
    {"seconds", "Seconds", 1},
    {"hours", "Hours", 3600},
    {"percent", "Percentage of Total", 0, true},
    {"minper", "Minutes/Percentage of Total", 60, true},
    {"secper", "Seconds/Percentage of Total", 1, true},
    {"hourper", "Hours/Percentage of Total", 3600, true},
};

bool settings_set_time_format(struct settings *settings, const char *name, GError **err)
{
    const struct time_format *found = KEYWORD_FIND(name, time_formats);

    if (!found)
        return error_set(err, ERR__BAD_INPUT,
                         "time format \"%s\" is not Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer", name);
    settings->time_format = found;
    return true;
}

static bool set_time_format(const struct option_use *use, GError **err)
{
    return settings_set_time_format(use->target, use->value, err);
}

static bool set_quiet(const struct option_use *use G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
    return true;
}

#define FIELD(member) offsetof(struct settings, member)

static const struct option_row options[] = {
    {"all_clusters", 'a', NULL, option_flag, FIELD(accounting.all_clusters), "report on all clusters"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON, in which times are seconds"},
    {"quiet", 'Q', NULL, set_quiet, 0, "print no informational messages; there are none"},
    {"time", 't', "FORMAT", set_time_format, 0, "Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer"},
    {"tres", 'T', "NAMES", option_list, FIELD(resources), "report on these resources, or all, and not on CPUs",
     "_TRES"},
    {0},
};

const struct option_syntax sreport_syntax = {
    .operands = "[FAMILY REPORT [CONDITION...]]",
    .summary = "Report who used what, to the second.",
    .tables = {{options}, {accounting_option_rows, FIELD(accounting)}},
    .lacking = "sort/s,verbose/v",
    .variable_prefix = "SREPORT",
    .epilogue = "Conditions, such as Start=, End=, Accounts= and Format=, are listed in sreport(1).\n"
                "Without a report, it reads them from standard input, a line each.",
    .describe = sreport_describe,
};

char **settings_parse_options(struct settings *settings, char **arguments, arena *pool, GError **err)
{
    *settings = (struct settings){.time_format = time_formats, .top_count = DEFAULT_TOP_COUNT};
    return option_parse(&sreport_syntax, arguments, settings, pool, err);
}

static const struct condition {
    const char *names;
    option_setter *set;
    size_t offset;
    unsigned families;
} conditions[] = {
    {"Start|StartTime", option_text, FIELD(start), ANY_FAMILY},
    {"End|EndTime", option_text, FIELD(end), ANY_FAMILY},
    {"Clusters", option_list, FIELD(accounting.clusters), ANY_FAMILY},
    {"Accounts", option_list, FIELD(accounts), OF_PEOPLE},
    {"All_Clusters", option_flag, FIELD(accounting.all_clusters), ANY_FAMILY},
    {"Format", option_list, FIELD(format), ANY_FAMILY},
    {"Users", option_list, FIELD(users), OF_PEOPLE},
    {"WCKeys", option_list, FIELD(wckeys), OF_PEOPLE},
    {"Names", option_list, FIELD(reservations), FAMILY_RESERVATION},
    {"Tree", option_flag, FIELD(tree), FAMILY_CLUSTER},
    {"Group", option_flag, FIELD(group), FAMILY_USER},
    {"TopCount", option_number, FIELD(top_count), FAMILY_USER},
    {"AcctAsParent", option_flag, FIELD(accounts_as_parents), FAMILY_JOB},
    {"FlatView", option_flag, FIELD(flat), FAMILY_JOB},
    {"GID", option_list, FIELD(groups), FAMILY_JOB},
    {"Grouping", option_list, FIELD(grouping), FAMILY_JOB},
    {"Jobs", option_list, FIELD(jobs), FAMILY_JOB},
    {"Partitions", option_list, FIELD(partitions), FAMILY_JOB},
    {"PrintJobCount", option_flag, FIELD(job_counts), FAMILY_JOB},
};

const char *settings_conditions(enum family family, arena *pool)
{
    GString *list = g_string_new(NULL);

    for (const struct condition *row = conditions; row < conditions + G_N_ELEMENTS(conditions); row++)
        if (row->families & family)
            g_string_append_printf(list, "%s%s%s", list->len ? "," : "", keyword_name(row->names, pool),
                                   row->set == option_flag ? "" : "=");
    return arena_adopt(pool, g_string_free(list, false));
}

static const struct condition *find_condition(enum family family, struct keyword_pair pair)
{
    for (const struct condition *row = conditions; row < conditions + G_N_ELEMENTS(conditions); row++)
        if ((row->families & family) && (row->set == option_flag) == !pair.value &&
            keyword_matches(pair.key, row->names))
            return row;
    return NULL;
}

bool settings_parse_conditions(struct settings *settings, enum family family, char **words, arena *pool, GError **err)
{
    for (; *words; words++) {
        struct keyword_pair pair = keyword_split(*words, pool);
        const struct condition *row = pair.change ? NULL : find_condition(family, pair);

        if (!row) {
            error_set(err, ERR__BAD_INPUT, "Unknown condition: \"%s\"", *words);
            return suggest(err, pair.value ? arena_printf(pool, "%s=", pair.key) : pair.key,
                           settings_conditions(family, pool));
        }
        if (!row->set(&(struct option_use){NULL, pair.value, settings, G_STRUCT_MEMBER_P(settings, row->offset), pool},
                      err))
            return error_prefix(err, "%s", pair.key);
    }
    return true;
}

/* The default is yesterday. A period that starts later than that runs until now. */
static bool choose_period(const struct settings *settings, UsageQuery *query, GError **err)
{
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;

    if (!timestamp_parse(settings->start ? settings->start : "yesterday", now, TIMESTAMP_PAST, &query->start_time, err))
        return error_prefix(err, "Start");
    if (!timestamp_parse(settings->end ? settings->end : "today", now, TIMESTAMP_PAST, &query->end_time, err))
        return error_prefix(err, "End");
    if (!settings->end && query->end_time <= query->start_time)
        query->end_time = now;
    return true;
}

UsageQuery *settings_query(const struct settings *settings, UsageQuery__Shape shape, const client *link, arena *pool,
                           GError **err)
{
    UsageQuery *query = PB_NEW(pool, usage_query);

    query->scope = accounting_scope(&settings->accounting, link, pool);
    query->shape = shape;
    if (!list_contains_any_case(settings->resources, "all"))
        query->resources =
            accounting_parse_names(settings->resources ? settings->resources : "cpu", &query->n_resources, pool);
    query->users = users_parse(settings->users, &query->n_users, pool);
    query->accounts = accounting_parse_names(settings->accounts, &query->n_accounts, pool);
    query->reservations = list_split_in(pool, settings->reservations, &query->n_reservations);
    query->wckeys = list_split_in(pool, settings->wckeys, &query->n_wckeys);
    query->partitions = list_split_in(pool, settings->partitions, &query->n_partitions);

    bool is_valid = choose_period(settings, query, err) &&
                    accounting_parse_groups(settings->groups, &query->gids, &query->n_gids, pool, err) &&
                    accounting_parse_numbers(settings->jobs, &query->jobs, &query->n_jobs, pool, err);
    return is_valid ? query : NULL;
}
