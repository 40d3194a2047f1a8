#include "cli/events/options.h"

#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "common/base/each.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/indexset.h"
#include "common/text/list.h"
#include "common/text/number.h"

void events_options_choose(struct events_options *options, const char *field, const char *value, arena *pool)
{
    EventChoice *choice = NULL;
    for (size_t i = 0; i < options->query.n_choices; i++)
        if (g_str_equal(options->query.choices[i]->field, field))
            choice = options->query.choices[i];
    if (!choice) {
        choice = PB_NEW(pool, event_choice);
        choice->field = field;
        PB_ADD(pool, &options->query, choices, choice);
    }
    PB_ADD(pool, choice, values, arena_strdup(pool, value));
}

/* Gives a value as events spell it, in pool; NULL if no event can have it. */
typedef const char *speller(const char *text, arena *pool, GError **err);

static const char *lower_case(const char *text, arena *pool, GError **err G_GNUC_UNUSED)
{
    return arena_adopt(pool, g_ascii_strdown(text, -1));
}

static const char *spell_user(const char *text, arena *pool, GError **err G_GNUC_UNUSED)
{
    size_t count = 0;
    return users_parse(text, &count, pool)[0];
}

static const char *spell_state(const char *text, arena *pool G_GNUC_UNUSED, GError **err)
{
    JobState state = JOB_STATE__PENDING;
    return job_state_parse(text, &state, err) ? job_state_name(state) : NULL;
}

static const char *spell_kind(const char *text, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    for (size_t i = 0; i < event_kind__descriptor.n_values; i++) {
        const char *kind = lower_case(event_kind__descriptor.values[i].name, pool, NULL);
        if (g_ascii_strcasecmp(kind, text) == 0)
            return kind;
        g_ptr_array_add(kinds, (void *)kind);
    }
    g_autofree char *known = list_join(kinds);
    error_set(err, ERR__BAD_INPUT, "\"%s\" is not one of %s", text, known);
    return NULL;
}

/* An empty list would choose every event, as after a slip such as --user="$UNSET". */
static bool check_filled(const struct option_use *use, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(use->value);
    return items->len > 0 || error_set(err, ERR__BAD_INPUT, "it is empty");
}

/* The option is named after the field. */
static bool choose_each(const struct option_use *use, speller *spell, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(use->value);
    const char *field = arena_printf(use->pool, "%.*s", option_name_length(use->row), use->row->name);
    EACH_ITEM (const char, item, items) {
        const char *value = spell ? spell(item, use->pool, err) : item;
        if (!value)
            return false;
        events_options_choose(use->target, field, value, use->pool);
    }
    return check_filled(use, err);
}

static bool set_names(const struct option_use *use, GError **err)
{
    return choose_each(use, NULL, err);
}

static bool set_names_in_any_case(const struct option_use *use, GError **err)
{
    return choose_each(use, lower_case, err);
}

static bool set_users(const struct option_use *use, GError **err)
{
    return choose_each(use, spell_user, err);
}

static bool set_states(const struct option_use *use, GError **err)
{
    return choose_each(use, spell_state, err);
}

static bool set_kinds(const struct option_use *use, GError **err)
{
    return choose_each(use, spell_kind, err);
}

static bool set_me(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    events_options_choose(use->target, "user", users_name_of(getuid(), use->pool), use->pool);
    return true;
}

static bool set_jobs(const struct option_use *use, GError **err)
{
    return check_filled(use, err) && job_ref_parse_list(use->value, use->field, use->pool, err);
}

static bool set_count(const struct option_use *use, GError **err)
{
    return number_parse_u32(use->value, 1, UINT32_MAX, use->field, err);
}

#define FIELD(member) offsetof(struct events_options, member)

static const struct option_row rows[] = {
    {"kind|kinds", 'k', "KINDS", set_kinds, 0, "only these kinds, such as job_started, job_ended or node_down"},
    {"job|jobs", 'j', "IDS", set_jobs, FIELD(named), "only these jobs, array tasks or components"},
    {"user|users", 'u', "NAMES", set_users, 0, "only these users' jobs"},
    {"me", 0, NULL, set_me, 0, "only your own jobs"},
    {"account|accounts", 'A', "NAMES", set_names_in_any_case, 0, "only jobs of these accounts"},
    {"partition", 'p', "NAMES", set_names, 0, "only jobs in these partitions"},
    {"qos", 'q', "NAMES", set_names_in_any_case, 0, "only jobs with these QOS"},
    {"name", 'n', "NAMES", set_names, 0, "only jobs of these names"},
    {"state|states", 't', "STATES", set_states, 0, "only events that leave a job's run in these states"},
    {"clusters|cluster", 'M', "NAMES", option_list, FIELD(clusters), "only what happens on these clusters, or all"},
    {"cursor", 0, "CURSOR", option_text, FIELD(cursor), "go on after the line that carried this"},
    {"since", 'S', "TIME", option_past_time, FIELD(since), "begin at this time, and not now"},
    {"oldest", 0, NULL, option_flag, FIELD(oldest), "begin with the oldest events that are kept"},
    {"no-follow", 0, NULL, option_flag, FIELD(no_follow), "stop at the present"},
    {"count", 'c', "N", set_count, FIELD(count), "stop after so many events"},
    {0},
};

const struct option_syntax events_syntax = {
    .summary = "Print what happens to the federation's jobs and nodes as it happens, as a line of JSON for each event.",
    .tables = {{rows}},
};

bool events_options_parse(struct events_options *options, char **arguments, arena *pool, GError **err)
{
    *options = (struct events_options){EVENT_QUERY__INIT, JOB_FILTER__INIT, .since = -1};
    if (!option_parse(&events_syntax, arguments, options, pool, err))
        return false;
    if ((options->cursor != NULL) + (options->since >= 0) + options->oldest > 1)
        return error_set(err, ERR__BAD_INPUT, "give only one of --cursor, --since and --oldest");
    for (size_t i = 0; i < options->named.n_jobs; i++) {
        const JobRef *ref = options->named.jobs[i];
        if (ref->has_step)
            return error_set(err, ERR__BAD_INPUT, "--job: %s is a step, which has no events",
                             job_ref_format(ref, pool));
        PB_ADD(pool, &options->query, jobs, ref->id);
    }
    return true;
}

static bool names_its_tasks(const JobRef *ref, const Event *event)
{
    g_autoptr(bitmap) named = indexset_parse(ref->tasks, INDEXSET_LIMIT, NULL);
    g_autoptr(bitmap) several = event->array_tasks ? indexset_parse(event->array_tasks, INDEXSET_LIMIT, NULL) : NULL;
    if (!named || (!several && !event->has_array_task_id))
        return named != NULL;
    return several ? bitmap_intersects(named, several) : bitmap_test(named, event->array_task_id);
}

static bool names(const JobRef *ref, const Event *event)
{
    if (ref->tasks)
        return ref->id == event->array_job_id && names_its_tasks(ref, event);
    if (ref->has_component)
        return ref->id == event->het_job_id && ref->component == event->het_job_offset;
    return ref->id == event->job_id || ref->id == event->array_job_id || ref->id == event->het_job_id;
}

bool events_options_cover(const struct events_options *options, const Event *event)
{
    for (size_t i = 0; i < options->named.n_jobs; i++)
        if (names(options->named.jobs[i], event))
            return true;
    return options->named.n_jobs == 0;
}
