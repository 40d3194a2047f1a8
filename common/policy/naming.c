#include "common/policy/naming.h"

#include <string.h>

#include "common/base/each.h"
#include "common/base/pb.h"
#include "common/text/list.h"
#include "proto/allocation.pb-c.h"
#include "proto/buffer.pb-c.h"
#include "proto/event.pb-c.h"
#include "proto/feed.pb-c.h"
#include "proto/history.pb-c.h"
#include "proto/import.pb-c.h"
#include "proto/nonstop.pb-c.h"
#include "proto/reservation.pb-c.h"
#include "proto/review.pb-c.h"
#include "proto/share.pb-c.h"
#include "proto/step.pb-c.h"
#include "proto/trigger.pb-c.h"
#include "proto/why.pb-c.h"

enum content {
    PERSON,
    LIST,
    TEXT,
    SETTINGS,
    MESSAGE,
    PACKED_JOB,
};

#define TYPE(name) (&name##__descriptor)

/* The fields of commands' requests and replies, and of the outbox, that hold people, and those that lead to them, with
 * the rows of one type together. dbd itself finds the people in sacctmgr's words and listings, since only it knows what
 * those mean. */
static const struct place {
    const ProtobufCMessageDescriptor *type;
    const char *field;
    enum content content;
} places[] = {
    {TYPE(job_view), "user", PERSON},
    {TYPE(job_page), "jobs", MESSAGE},
    {TYPE(job_filter), "users", PERSON},
    {TYPE(job_query), "filter", MESSAGE},
    {TYPE(job_signal), "filter", MESSAGE},
    {TYPE(job_control), "filter", MESSAGE},
    {TYPE(job_update), "filter", MESSAGE},
    {TYPE(job_failures), "failures", MESSAGE},
    {TYPE(job_failures), "moved", MESSAGE},
    {TYPE(job_failure), "failure", MESSAGE},
    {TYPE(failure), "message", TEXT},
    {TYPE(moved_jobs), "filter", MESSAGE},
    {TYPE(step_view), "user", PERSON},
    {TYPE(step_page), "steps", MESSAGE},
    {TYPE(nonstop_view), "components", MESSAGE},
    {TYPE(job_priority), "user", PERSON},
    {TYPE(priority_page), "jobs", MESSAGE},
    {TYPE(explanation), "job", MESSAGE},
    {TYPE(explanation), "causes", MESSAGE},
    {TYPE(explanation), "prospects", MESSAGE},
    {TYPE(prospect), "causes", MESSAGE},
    {TYPE(cause), "text", TEXT},
    {TYPE(cause), "set_on", TEXT},
    {TYPE(event), "user", PERSON},
    {TYPE(event_page), "events", MESSAGE},

    {TYPE(node_view), "reason_user", PERSON},
    {TYPE(node_page), "nodes", MESSAGE},
    {TYPE(reservation), "users", LIST},
    {TYPE(reservation_page), "reservations", MESSAGE},
    {TYPE(trigger), "user", PERSON},
    {TYPE(trigger_filter), "user", PERSON},
    {TYPE(trigger_page), "triggers", MESSAGE},
    {TYPE(buffer_view), "user", PERSON},
    {TYPE(buffer_page), "buffers", MESSAGE},

    {TYPE(history_query), "filter", MESSAGE},
    {TYPE(job_history), "view", PACKED_JOB},
    {TYPE(history_page), "jobs", MESSAGE},
    {TYPE(usage_query), "users", PERSON},
    {TYPE(usage_row), "user", PERSON},
    {TYPE(usage_page), "rows", MESSAGE},
    {TYPE(share_query), "users", PERSON},
    {TYPE(share_view), "user", PERSON},
    {TYPE(share_page), "shares", MESSAGE},
    {TYPE(spending), "user", PERSON},
    {TYPE(allocation_page), "spending", MESSAGE},
    {TYPE(import_batch), "jobs", MESSAGE},
    {TYPE(import_batch), "steps", MESSAGE},
    {TYPE(user_figures), "user", PERSON},
    {TYPE(review), "top_users", MESSAGE},
    {TYPE(scenario), "policy", MESSAGE},
    {TYPE(scenario), "usage", MESSAGE},
    {TYPE(policy), "associations", MESSAGE},
    {TYPE(policy), "users", MESSAGE},
    {TYPE(association), "user", PERSON},
    {TYPE(policy_user), "name", PERSON},
    {TYPE(usage_counters), "entries", MESSAGE},
    {TYPE(usage_entry), "user", PERSON},

    {TYPE(change), "job", MESSAGE},
    {TYPE(change), "step", MESSAGE},
    {TYPE(change), "segment", MESSAGE},
    {TYPE(change), "outage", MESSAGE},
    {TYPE(change), "reservation_period", MESSAGE},
    {TYPE(change), "audit", MESSAGE},
    {TYPE(segment), "user", PERSON},
    {TYPE(outage), "user", PERSON},
    {TYPE(reservation_period), "payers", MESSAGE},
    {TYPE(payer), "user", PERSON},
    {TYPE(audit_entry), "actor", PERSON},
    {TYPE(audit_entry), "old_values", SETTINGS},
    {TYPE(audit_entry), "new_values", SETTINGS},
    {0},
};

/* The empty row if the type has none. */
static const struct place *first_place_of(const ProtobufCMessageDescriptor *type)
{
    const struct place *place = places;

    while (place->type && place->type != type)
        place++;
    return place;
}

bool naming_covers(const ProtobufCMessageDescriptor *type, const char *field)
{
    for (const struct place *place = first_place_of(type); place->type == type; place++)
        if (g_str_equal(place->field, field))
            return true;
    return false;
}

struct naming naming_for(const people *known, const char *own_site, const Caller *caller, arena *pool)
{
    return caller->login ? (struct naming){known, caller->site, caller->login, pool}
                         : (struct naming){known, own_site, caller->user, pool};
}

/* Then every person is shown by their own name, and a reply need not even be looked at. */
static bool shows_persons(const struct naming *names)
{
    return people_have_same_names(names->people);
}

const char *naming_show(const struct naming *names, const char *person)
{
    return !person || shows_persons(names) ? person : people_name_at(names->people, names->site, person, names->pool);
}

/* The caller's own login is what --me sends, so it means the caller even if it looks like NAME@SITE. */
const char *naming_read(const struct naming *names, const char *name)
{
    if (!name || !names->people)
        return name;
    if (strchr(name, '@') && g_strcmp0(name, names->login) == 0)
        return people_with_login(names->people, names->site, name, names->pool);
    return people_named_at(names->people, names->site, name, names->pool);
}

static const char *translate_list(const struct naming *names, translator *translate, const char *list)
{
    if (!list)
        return list;
    g_autoptr(GPtrArray) items = list_split(list);
    g_autoptr(GPtrArray) translated = g_ptr_array_new();

    EACH_ITEM (const char, item, items) {
        const int sign = *item == '+' || *item == '-';
        g_ptr_array_add(translated, arena_printf(names->pool, "%.*s%s", sign, item, translate(names, item + sign)));
    }
    return arena_adopt(names->pool, list_join(translated));
}

const char *naming_show_list(const struct naming *names, const char *list)
{
    return names->people ? translate_list(names, naming_show, list) : list;
}

const char *naming_read_list(const struct naming *names, const char *list)
{
    return names->people ? translate_list(names, naming_read, list) : list;
}

static const char *show_after(const struct naming *names, const char *text, const char *lead)
{
    if (!strstr(text, lead))
        return text;
    GString *shown = g_string_new(NULL);

    for (const char *found; (found = strstr(text, lead));) {
        const char *person = found + strlen(lead);
        const int length = (int)strcspn(person, "\" \n");

        g_string_append_len(shown, text, person - text);
        g_string_append(shown, naming_show(names, arena_printf(names->pool, "%.*s", length, person)));
        text = person + length;
    }
    return arena_adopt(names->pool, g_string_free(g_string_append(shown, text), false));
}

const char *naming_show_text(const struct naming *names, const char *text)
{
    return !text || shows_persons(names) ? text : show_after(names, show_after(names, text, "user \""), "U = ");
}

static const char *translate_settings(const struct naming *names, translator *translate, const char *text)
{
    if (!strstr(text, "User"))
        return text;
    char **words = g_strsplit(text, " ", -1);

    for (char **word = words; *word; word++) {
        if (!g_str_has_prefix(*word, "User=") && !g_str_has_prefix(*word, "Users="))
            continue;
        g_autofree char *setting = *word;
        const char *list = strchr(setting, '=') + 1;

        *word = g_strdup_printf("%.*s%s", (int)(list - setting), setting, translate_list(names, translate, list));
    }
    const char *shown = arena_adopt(names->pool, g_strjoinv(" ", words));
    g_strfreev(words);
    return shown;
}

const char *naming_show_settings(const struct naming *names, const char *text)
{
    return !text || shows_persons(names) ? text : translate_settings(names, naming_show, text);
}

/* One direction of translation. A listing's rows are alike, and come in runs of one person, so it remembers the last.
 */
struct walk {
    const struct naming *names;
    translator *translate;
    const struct place *last_place;
    const ProtobufCFieldDescriptor *last_field;
    const char *last_name;
    const char *last_translation;
};

static const void *walk_message(struct walk *walk, const struct place *first, const void *message);

static const char *translate_person(struct walk *walk, const char *name)
{
    if (!walk->last_name || !g_str_equal(walk->last_name, name)) {
        walk->last_name = arena_strdup(walk->names->pool, name);
        walk->last_translation = walk->translate(walk->names, walk->last_name);
    }
    return walk->last_translation;
}

/* inner is the first row of the field's own type, if it holds messages. */
static const void *walk_value(struct walk *walk, const struct place *place, const struct place *inner,
                              const void *value)
{
    if (place->content == MESSAGE)
        return walk_message(walk, inner, value);
    const char *text = place->content == PERSON     ? translate_person(walk, value)
                       : place->content == LIST     ? translate_list(walk->names, walk->translate, value)
                       : place->content == SETTINGS ? translate_settings(walk->names, walk->translate, value)
                                                    : naming_show_text(walk->names, value);
    return g_str_equal(text, value) ? value : text;
}

/* The same array if nothing in it changes. */
static const void *walk_values(struct walk *walk, const struct place *place, const struct place *inner,
                               const void *const *values, size_t count)
{
    const void **changed = NULL;

    for (size_t i = 0; i < count; i++) {
        const void *value = walk_value(walk, place, inner, values[i]);

        if (value != values[i] && !changed)
            changed = arena_copy(walk->names->pool, values, count * sizeof *values);
        if (changed)
            changed[i] = value;
    }
    return changed ? changed : values;
}

static const void *walk_history(struct walk *walk, const JobHistory *history)
{
    g_autoptr(arena) scratch = arena_new();
    const JobView *stored = pb_unpack_lenient(scratch, &job_view__descriptor, history->view, NULL);
    const JobView *shown = stored ? walk_message(walk, first_place_of(&job_view__descriptor), stored) : NULL;

    if (shown == stored)
        return history;
    JobHistory *copy = arena_copy(walk->names->pool, history, sizeof *history);
    copy->view = pb_pack_in(walk->names->pool, shown);
    return copy;
}

static const ProtobufCFieldDescriptor *field_of(struct walk *walk, const struct place *place)
{
    if (walk->last_place != place)
        walk->last_field = protobuf_c_message_descriptor_get_field_by_name(place->type, place->field);
    walk->last_place = place;
    return walk->last_field;
}

/* The same message if nothing in the field changes. */
static const void *walk_field(struct walk *walk, const struct place *place, const void *message)
{
    const ProtobufCFieldDescriptor *field = field_of(walk, place);
    const void *old = G_STRUCT_MEMBER(const void *, message, field->offset);

    if (!old)
        return message;
    const struct place *inner = place->content == MESSAGE ? first_place_of(field->descriptor) : NULL;
    const void *new =
        field->label == PROTOBUF_C_LABEL_REPEATED
            ? walk_values(walk, place, inner, old, G_STRUCT_MEMBER(size_t, message, field->quantifier_offset))
            : walk_value(walk, place, inner, old);
    if (new == old)
        return message;
    void *copy = arena_copy(walk->names->pool, message, place->type->sizeof_message);
    G_STRUCT_MEMBER(const void *, copy, field->offset) = new;
    return copy;
}

/* Its type is not taken from the message, whose descriptor a listing may have narrowed. */
static const void *walk_message(struct walk *walk, const struct place *first, const void *message)
{
    for (const struct place *place = first; place->type && place->type == first->type; place++)
        message = place->content == PACKED_JOB ? walk_history(walk, message) : walk_field(walk, place, message);
    return message;
}

const void *naming_translate(const struct naming *names, translator *translate, const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;

    return walk_message(&(struct walk){names, translate}, first_place_of(type), message);
}

const void *naming_show_reply(const struct naming *names, const void *reply)
{
    return !reply || shows_persons(names) ? reply : naming_translate(names, naming_show, reply);
}

const void *naming_read_request(const struct naming *names, const void *body)
{
    return !body || !names->people ? body : naming_translate(names, naming_read, body);
}
