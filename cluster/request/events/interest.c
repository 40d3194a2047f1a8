#include "cluster/request/events/interest.h"

#include "cluster/policy/policy.h"
#include "common/conf/conf.h"
#include "common/policy/naming.h"
#include "common/policy/privacy.h"
#include "common/text/list.h"

enum {
    MAX_CHOICES = 16,
    MAX_VALUES = 4096,
};

struct choice {
    size_t offset; /* of a string in an Event */
    GHashTable *values;
};

struct interest {
    struct privileges *person;
    people *people; /* of its own, since it is asked on another thread, and outlasts the policy */
    struct naming names;
    uint32_t private_data;
    GHashTable *jobs;
    size_t choice_count;
    struct choice choices[MAX_CHOICES];
};

static bool add_choice(interest *wanted, const EventChoice *asked, GError **err)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(&event__descriptor, asked->field);
    if (!field || field->type != PROTOBUF_C_TYPE_STRING)
        return error_set(err, ERR__BAD_INPUT, "events have no text field \"%s\"", asked->field);

    struct choice *choice = &wanted->choices[wanted->choice_count++];
    *choice = (struct choice){field->offset, g_hash_table_new(g_str_hash, g_str_equal)};
    const bool names_people = naming_covers(&event__descriptor, asked->field);
    for (size_t i = 0; i < asked->n_values; i++)
        g_hash_table_add(choice->values,
                         (void *)(names_people ? naming_read(&wanted->names, asked->values[i]) : asked->values[i]));
    return true;
}

static bool check_size(const EventQuery *query, GError **err)
{
    size_t values = query->n_jobs;
    for (size_t i = 0; i < query->n_choices; i++)
        values += query->choices[i]->n_values;
    return (values <= MAX_VALUES && query->n_choices <= MAX_CHOICES) ||
           error_set(err, ERR__TOO_LARGE, "events may be chosen by at most %d names and ids, in %d fields", MAX_VALUES,
                     MAX_CHOICES);
}

interest *interest_new(const struct core *core, const Caller *caller, const EventQuery *query, arena *pool,
                       GError **err)
{
    if (!check_size(query, err))
        return NULL;
    g_autoptr(interest) wanted = g_new0(interest, 1);
    wanted->person = policy_copy_standing(core, caller);
    wanted->people = people_new(policy_people(core) ? pb_copy(pool, policy_current(core)->people) : NULL);
    wanted->names = naming_for(wanted->people, arena_strdup(pool, core->conf->site_name), caller, pool);
    wanted->private_data = core->conf->private_data;
    wanted->jobs = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < query->n_jobs; i++)
        g_hash_table_add(wanted->jobs, GUINT_TO_POINTER(query->jobs[i]));
    for (size_t i = 0; i < query->n_choices; i++)
        if (!add_choice(wanted, query->choices[i], err))
            return NULL;
    return g_steal_pointer(&wanted);
}

void interest_free(interest *wanted)
{
    for (size_t i = 0; i < wanted->choice_count; i++)
        g_hash_table_unref(wanted->choices[i].values);
    g_hash_table_unref(wanted->jobs);
    people_free(wanted->people);
    privileges_free(wanted->person);
    g_free(wanted);
}

static bool passes(const struct choice *choice, const Event *event)
{
    const char *value = G_STRUCT_MEMBER(const char *, event, choice->offset);
    if (!value || choice->offset != offsetof(Event, partition) || !strchr(value, ','))
        return value && g_hash_table_contains(choice->values, value);

    g_autoptr(GPtrArray) partitions = list_split(value);
    EACH_ITEM (const char, partition, partitions)
        if (g_hash_table_contains(choice->values, partition))
            return true;
    return false;
}

static bool names_job(const interest *wanted, uint32_t id)
{
    return id && g_hash_table_contains(wanted->jobs, GUINT_TO_POINTER(id));
}

bool interest_covers(const interest *wanted, const Event *event)
{
    for (size_t i = 0; i < wanted->choice_count; i++)
        if (!passes(&wanted->choices[i], event))
            return false;
    if (g_hash_table_size(wanted->jobs) > 0 && !names_job(wanted, event->job_id) &&
        !names_job(wanted, event->array_job_id) && !names_job(wanted, event->het_job_id))
        return false;
    return event->job ? privacy_allows(wanted->private_data, PRIVATE_JOBS, wanted->person, event->user, event->account)
                      : privacy_allows_all(wanted->private_data, PRIVATE_NODES | PRIVATE_EVENTS, wanted->person);
}

const EventPage *interest_name_people(const interest *wanted, const EventPage *page)
{
    return naming_show_reply(&wanted->names, page);
}
