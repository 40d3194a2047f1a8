/* strigger: has the controller run a program when something happens. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/client/client.h"
#include "common/client/users.h"
#include "common/text/list.h"
#include "common/text/number.h"
#include "proto/trigger.pb-c.h"

struct strigger {
    bool sets, gets, clears;
    unsigned events;
    Trigger trigger;
    TriggerFilter filter;
    const char *clusters;
    bool no_header;
    bool quiet;

    arena *pool;
    client *link;
    const char *cluster;
};

/* The row's offset is the event. */
static bool set_event(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    ((struct strigger *)use->target)->events |= 1U << use->row->offset;
    return true;
}

static bool set_id(const struct option_use *use, GError **err)
{
    TriggerFilter *filter = &((struct strigger *)use->target)->filter;
    *(use->field == &filter->job ? &filter->has_job : &filter->has_id) = true;
    return number_parse_u32(use->value, 1, UINT32_MAX, use->field, err);
}

static bool set_user(const struct option_use *use, GError **err)
{
    size_t count = 0;
    const char **names = users_parse(use->value, &count, use->pool);
    if (count == 1)
        *(const char **)use->field = names[0];
    return count == 1 || error_set(err, ERR__BAD_INPUT, "name one user");
}

static bool set_offset(const struct option_use *use, GError **err)
{
    int64_t seconds = 0;
    bool is_valid = number_parse_i64(use->value, INT32_MIN, INT32_MAX, &seconds, err);
    PB_SET((Trigger *)use->field, offset, (int32_t)seconds);
    return is_valid;
}

static bool set_flags(const struct option_use *use, GError **err)
{
    PB_SET((Trigger *)use->field, permanent, true);
    return list_contains_any_case("PERM,PERMANENT", use->value) ||
           error_set(err, ERR__BAD_INPUT, "\"%s\" is not PERM", use->value);
}

#define FIELD(member) offsetof(struct strigger, member)
#define ON(name) NULL, set_event, TRIGGER__EVENT__##name

static const struct option_row strigger_rows[] = {
    {"set", 0, NULL, option_flag, FIELD(sets), "set a trigger"},
    {"get", 0, NULL, option_flag, FIELD(gets), "list triggers"},
    {"clear", 0, NULL, option_flag, FIELD(clears), "delete those that --id, --jobid or --user names"},
    {"program", 'p', "PATH", option_text, FIELD(trigger.program), "what to run, with any arguments"},
    {"offset", 'o', "SECONDS", set_offset, FIELD(trigger), "run it this long after the event; with --time, or before"},
    {"flags", 0, "PERM", set_flags, FIELD(trigger), "keep the trigger after it has run"},
    {"node", 'n', "[NODES]", option_text, FIELD(trigger.nodes), "only events of these nodes"},
    {"jobid", 'j', "JOB", set_id, FIELD(filter.job), "only events of this job, or of its nodes"},
    {"id", 'i', "N", set_id, FIELD(filter.id), "only this trigger"},
    {"user", 0, "NAME", set_user, FIELD(filter.user), "only this user's triggers"},
    {"clusters", 'M', "NAME", option_text, FIELD(clusters), "the cluster", "SLURM_CLUSTERS"},
    {"noheader", 'N', NULL, option_flag, FIELD(no_header), "list without a header"},
    {"quiet", 'Q', NULL, option_flag, FIELD(quiet), "do not mind if there is nothing to clear"},

    {"down", 'd', ON(DOWN), "when a node goes down"},
    {"up", 'u', ON(UP), "when it is no longer down"},
    {"fail", 'F', ON(FAIL), "when it is drained while it has jobs"},
    {"drained", 'D', ON(DRAINED), "when it is drained, and has no jobs left"},
    {"idle", 'I', ON(IDLE), "when it has been idle for --offset"},
    {"time", 't', ON(TIME), "when the job reaches its time limit"},
    {"fini", 'f', ON(FINI), "when the job has ended"},
    {"reconfig", 'r', ON(RECONFIG), "when the controller has read slurm.conf again"},
    {"burst_buffer", 0, ON(BURST_BUFFER), "when work on a burst buffer fails"},
    {"primary_slurmctld_failure", 'a', ON(PRIMARY_SLURMCTLD_FAILURE), "when the primary controller has lost control"},
    {"primary_slurmctld_resumed_operation", 'A', ON(PRIMARY_SLURMCTLD_RESUMED_OPERATION), "when it starts to serve"},
    {"primary_slurmctld_resumed_control", 'b', ON(PRIMARY_SLURMCTLD_RESUMED_CONTROL), "when it follows the backup"},
    {"backup_slurmctld_failure", 'B', ON(BACKUP_CTLD_FAILURE), "when the backup falls silent"},
    {"backup_slurmctld_resumed_operation", 'c', ON(BACKUP_CTLD_RESUMED_OPERATION), "when it is heard again"},
    {"backup_slurmctld_assumed_control", 'C', ON(BACKUP_CTLD_ASSUMED_CONTROL), "when it takes over"},
    {"primary_slurmdbd_failure", 'g', ON(PRIMARY_SLURMDBD_FAILURE), "when skerry-dbd falls silent"},
    {"primary_slurmdbd_resumed_operation", 'G', ON(PRIMARY_SLURMDBD_RESUMED_OPERATION), "when it is heard again"},
    {NULL},
};

const struct option_syntax strigger_syntax = {
    .summary = "Have the controller run a program when something happens to a node, a job or a daemon.",
    .tables = {{strigger_rows}},
    .lacking = "front_end,primary_database_failure/h,primary_database_resumed_operation/H,"
               "primary_slurmctld_acct_buffer_full/e,verbose/v",
};

static const char *resource_type(const Trigger *trigger)
{
    Trigger__Event event = trigger->events[0];
    return trigger->job                                       ? "job"
           : event <= TRIGGER__EVENT__RECONFIG                ? "node"
           : event < TRIGGER__EVENT__PRIMARY_SLURMDBD_FAILURE ? "slurmctld"
           : event < TRIGGER__EVENT__BURST_BUFFER             ? "slurmdbd"
                                                              : "other";
}

static struct cell get_resource_type(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(resource_type(row));
}

static struct cell get_resource(const void *row, const struct field_scope *scope)
{
    const Trigger *trigger = row;
    return cell_text(trigger->job ? arena_printf(scope->pool, "%u", trigger->job) : trigger->nodes);
}

static struct cell get_events(const void *row, const struct field_scope *scope)
{
    const Trigger *trigger = row;
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < trigger->n_events; i++)
        g_string_append_printf(
            names, "%s%s", i ? "," : "",
            protobuf_c_enum_descriptor_get_value(&trigger__event__descriptor, trigger->events[i])->name);
    return cell_text(arena_adopt(scope->pool, g_string_free(g_string_ascii_down(names), false)));
}

static struct cell get_flags(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const Trigger *)row)->permanent ? "PERM" : NULL);
}

static const struct field trigger_fields[] = {
    {"TRIG_ID", .width = 7, STORED("id")},
    {"RES_TYPE", .width = -9, .get = get_resource_type},
    {"RES_ID", .width = 7, .get = get_resource, .unset = "*"},
    {"TYPE", .width = -35, .get = get_events},
    {"OFFSET", .width = 6, STORED("offset"), .unset = "0"},
    {"USER", .width = -8, STORED("user")},
    {"FLAGS", .width = -5, .get = get_flags},
    {"PROGRAM", STORED("program")},
    {0},
};

/* A value that is wider than its column pushes the others along. */
static void print_line(const Trigger *trigger, arena *pool)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (const struct field *field = trigger_fields; field->name; field++) {
        g_autoptr(GString) text = g_string_new(NULL);
        struct cell cell = trigger ? field_read(&(struct field_reader){field}, trigger,
                                                (struct field_scope){.pool = pool, .field = field})
                                   : cell_text(field->name);
        if (cell.kind == CELL_NONE)
            cell = cell_text(field->unset);
        cell_append(text, &cell, DURATION_FULL, 0);
        g_string_append_printf(line, "%s%*s", line->len ? " " : "", field->width, text->str);
    }
    puts(line->str);
}

static bool gather_page(void *found, const void *reply, GError **err G_GNUC_UNUSED)
{
    const TriggerPage *page = reply;
    for (size_t i = 0; i < page->n_triggers; i++)
        g_ptr_array_add(found, page->triggers[i]);
    return true;
}

static int by_id(const void *left, const void *right)
{
    return (*(Trigger *const *)left)->id < (*(Trigger *const *)right)->id ? -1 : 1;
}

static bool is_asked_for(const struct strigger *strigger, const Trigger *trigger)
{
    unsigned events = 0;
    for (size_t i = 0; i < trigger->n_events; i++)
        events |= 1U << trigger->events[i];
    const char *nodes = strigger->trigger.nodes;
    return (!strigger->events || events & strigger->events) &&
           (!nodes || (*nodes ? g_strcmp0(nodes, trigger->nodes) == 0 : g_str_equal(resource_type(trigger), "node")));
}

static bool get_triggers(const struct strigger *strigger, GError **err)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const struct call call = {VERB__TRIGGER_LIST, strigger->cluster, &strigger->filter};
    if (!client_list(strigger->link, strigger->pool, call, gather_page, found, err))
        return false;
    g_ptr_array_sort(found, by_id);
    bool needs_header = !strigger->no_header;
    EACH_ITEM (const Trigger, trigger, found) {
        if (!is_asked_for(strigger, trigger))
            continue;
        if (needs_header)
            print_line(NULL, strigger->pool);
        needs_header = false;
        print_line(trigger, strigger->pool);
    }
    return true;
}

static bool set_trigger(const struct strigger *strigger, GError **err)
{
    Trigger trigger = strigger->trigger;
    for (Trigger__Event event = 0; 1U << event <= strigger->events; event++)
        if (strigger->events & 1U << event)
            PB_ADD(strigger->pool, &trigger, events, event);
    if (trigger.nodes && !*trigger.nodes)
        trigger.nodes = NULL;
    trigger.has_job = strigger->filter.has_job;
    trigger.job = strigger->filter.job;
    return client_call(strigger->link, strigger->pool, (struct call){VERB__TRIGGER_SET, strigger->cluster, &trigger},
                       err);
}

static bool clear_triggers(const struct strigger *strigger, GError **err)
{
    const struct call call = {VERB__TRIGGER_CLEAR, strigger->cluster, &strigger->filter};
    if (!client_call(strigger->link, strigger->pool, call, err) && strigger->quiet &&
        error_code(*err) == ERR__NOT_FOUND)
        g_clear_error(err);
    return *err == NULL;
}

static bool check_options(const struct strigger *strigger, GError **err)
{
    const Trigger *trigger = &strigger->trigger;
    if (strigger->sets + strigger->gets + strigger->clears != 1)
        return error_set(err, ERR__BAD_INPUT, "give exactly one of --set, --get and --clear");
    if (strigger->sets && (!trigger->program || strigger->filter.has_id || strigger->filter.user))
        return error_set(err, ERR__BAD_INPUT, "--set needs --program, and takes neither --id nor --user");
    if (!strigger->sets && (trigger->program || trigger->has_offset || trigger->permanent))
        return error_set(err, ERR__BAD_INPUT, "--program, --offset and --flags go only with --set");
    return !strigger->clears || (!strigger->events && !trigger->nodes) ||
           error_set(err, ERR__BAD_INPUT, "--clear chooses by --id, --jobid and --user alone");
}

/* A job's triggers are at its origin. */
static bool choose_cluster(struct strigger *strigger, GError **err)
{
    strigger->cluster = !strigger->clusters && strigger->filter.has_job
                            ? client_origin(strigger->link, strigger->filter.job, err)
                            : client_cluster(strigger->link, strigger->clusters, err);
    return strigger->cluster != NULL;
}

int strigger_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct strigger strigger = {.trigger = TRIGGER__INIT, .filter = TRIGGER_FILTER__INIT, .pool = pool};
    if (!option_parse(&strigger_syntax, arguments, &strigger, pool, err) || !check_options(&strigger, err))
        return EXIT_FAILURE;
    g_autoptr(client) link = strigger.link = command_open_client(err);
    bool done = link && choose_cluster(&strigger, err) &&
                (strigger.sets   ? set_trigger
                 : strigger.gets ? get_triggers
                                 : clear_triggers)(&strigger, err);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
