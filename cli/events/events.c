/* skerry events: a thread for each cluster asks for its next events, and prints them before it asks again. */
#include <jansson.h>
#include <stdio.h>
#include <time.h>

#include "cli/command/command.h"
#include "cli/events/cursor.h"
#include "cli/events/options.h"
#include "common/base/each.h"
#include "common/client/client.h"
#include "common/client/table/json.h"
#include "common/text/list.h"

/* A reader whose filters pass nothing still gets a new cursor this often, so that its own never grows too old. */
#define MARK_SECONDS 600

struct stream {
    struct events_options options;
    arena *pool;

    GMutex lock; /* over the rest, and standard output */
    GCond changed;
    GPtrArray *places; /* of struct place: those of the cursor, whether or not they are read now */
    uint32_t printed;
    int64_t last_line_time;
    size_t followers;
    bool is_over;
    GError *failure;
};

struct follower {
    struct stream *stream;
    struct place *place;
};

static json_t *value_of(const Event *event, const ProtobufCFieldDescriptor *field)
{
    const void *value = G_STRUCT_MEMBER_P(event, field->offset);
    if (field->type != PROTOBUF_C_TYPE_STRING)
        return json_integer(field->type == PROTOBUF_C_TYPE_UINT32 ? *(const uint32_t *)value : *(const int64_t *)value);
    return json_text(*(const char *const *)value);
}

/* Each line is written by itself, so that a reader that is killed has no half of one. */
static void print_line(struct stream *stream, json_t *object)
{
    g_autofree char *cursor = cursor_format(stream->places);
    json_object_set_new(object, "cursor", json_string(cursor));
    json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (putchar('\n') == EOF || fflush(stdout) != 0)
        stream->is_over = !error_set_errno(&stream->failure, "could not write the output");
    stream->last_line_time = time(NULL);
}

static void print_mark(struct stream *stream)
{
    json_auto_t *object = json_pack("{ss sI}", "kind", "mark", "time", (json_int_t)time(NULL));
    print_line(stream, object);
}

static void print_event(struct stream *stream, const Event *event)
{
    json_auto_t *object = json_object();
    for (size_t i = 0; i < event__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &event__descriptor.fields[i];
        bool is_set = field->label == PROTOBUF_C_LABEL_REQUIRED || pb_is_set(event, field);
        if (is_set && field->offset != offsetof(Event, next))
            json_object_set_new(object, field->name, value_of(event, field));
    }
    print_line(stream, object);
    stream->is_over |= ++stream->printed == stream->options.count;
}

/* Says whether to ask for more. */
static bool print_page(struct stream *stream, struct place *place, const EventPage *page)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stream->lock);
    for (size_t i = 0; i < page->n_events && !stream->is_over; i++) {
        place->position.incarnation = page->next->incarnation;
        place->position.number = page->events[i]->next;
        if (events_options_cover(&stream->options, page->events[i]))
            print_event(stream, page->events[i]);
    }
    if (stream->is_over)
        return false;
    place->position = *page->next;
    if (time(NULL) >= stream->last_line_time + MARK_SECONDS)
        print_mark(stream);
    return !(stream->options.no_follow && page->caught_up);
}

static const EventPage *ask(client *link, const struct follower *follower, arena *pool, GError **err)
{
    const struct events_options *options = &follower->stream->options;
    struct place *place = follower->place;
    EventQuery query = options->query;
    if (place->position.incarnation)
        query.from = &place->position;
    else
        PB_SET(&query, since, place->since);
    if (options->no_follow)
        return client_call(link, pool, (struct call){VERB__EVENT_READ, place->cluster, &query}, err);
    return client_call_until(link, pool, (struct call){VERB__EVENT_WAIT, place->cluster, &query}, NULL, err);
}

/* A site that does not admit the user has none of their jobs, so that is a failure only if its cluster was asked for.
 */
static bool is_passed_over(const struct stream *stream, client *link, const struct place *place, const GError *err)
{
    return client_is_refused_by_site(link, place->cluster, err) &&
           !list_contains_any_case(stream->options.clusters, place->cluster);
}

/* One cluster being out of reach keeps back none of the others' events. */
static void *follow(void *context)
{
    const struct follower *follower = context;
    struct stream *stream = follower->stream;
    g_autoptr(GError) err = NULL;
    client *link = command_open_client(&err);

    for (bool more = link != NULL; more;) {
        g_autoptr(arena) pool = arena_new();
        const EventPage *page = ask(link, follower, pool, &err);
        more = page && print_page(stream, follower->place, page);
    }
    if (link && err && is_passed_over(stream, link, follower->place, err))
        g_clear_error(&err);
    client_close(link);

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stream->lock);
    stream->followers--;
    stream->is_over |= err && !client_is_outage(err);
    if (!stream->failure)
        stream->failure = g_steal_pointer(&err);
    g_cond_signal(&stream->changed);
    return NULL;
}

/* A job's events come from its origin, so those of one cluster may come from any member of its federation. */
static GPtrArray *choose_sources(struct stream *stream, client *link, GError **err)
{
    if (!stream->options.clusters)
        return client_federation(link, err);
    const Directory *directory = client_directory(link, err);
    g_autoptr(GPtrArray) named = directory ? client_clusters(link, stream->options.clusters, err) : NULL;
    if (!named)
        return NULL;
    GPtrArray *sources = g_ptr_array_copy(named, NULL, NULL);
    EACH_ITEM (const char, name, named) {
        const char *federation = client_entry(link, name)->federation;
        events_options_choose(&stream->options, "cluster", name, stream->pool);
        for (size_t i = 0; federation && i < directory->n_clusters; i++) {
            const ClusterEntry *other = directory->clusters[i];
            if (g_strcmp0(other->federation, federation) == 0 &&
                !g_ptr_array_find_with_equal_func(sources, other->name, g_str_equal, NULL))
                g_ptr_array_add(sources, (void *)other->name);
        }
    }
    return sources;
}

/* If the cluster cannot say where the present is, the time will do. */
static bool find_present(const struct stream *stream, client *link, struct place *place, GError **err)
{
    arena *pool = stream->pool;
    g_autoptr(GError) failure = NULL;
    place->since = time(NULL);
    const struct call call = {VERB__EVENT_READ, place->cluster, PB_NEW(pool, event_query)};
    const EventPage *page = client_call(link, pool, call, &failure);
    if (page)
        place->position = *page->next;
    else if (client_is_outage(failure))
        command_note("%s; its events will follow when it is back", failure->message);
    else if (!is_passed_over(stream, link, place, failure))
        g_propagate_error(err, g_steal_pointer(&failure));
    return page || failure;
}

/* A cluster that a cursor lacks has joined since, so all its events are new. */
static GPtrArray *find_starts(struct stream *stream, GError **err)
{
    const struct events_options *options = &stream->options;
    if (options->cursor && !cursor_parse(options->cursor, stream->places, stream->pool, err))
        return NULL;
    g_autoptr(client) link = command_open_client(err);
    g_autoptr(GPtrArray) sources = link ? choose_sources(stream, link, err) : NULL;
    if (!sources)
        return NULL;

    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    EACH_ITEM (const char, cluster, sources) {
        struct place *place = cursor_place(stream->places, cluster, stream->pool);
        g_ptr_array_add(starts, place);
        if (options->since >= 0)
            place->since = options->since;
        else if (!options->cursor && !options->oldest && !find_present(stream, link, place, err))
            return NULL;
    }
    return g_steal_pointer(&starts);
}

static bool run(struct stream *stream, const GPtrArray *starts, GError **err)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&stream->lock);
    stream->last_line_time = time(NULL);
    if (!stream->options.no_follow)
        print_mark(stream);
    EACH_ITEM (struct place, place, starts) {
        struct follower *follower = ARENA_NEW(stream->pool, struct follower, 1);
        *follower = (struct follower){stream, place};
        stream->followers++;
        g_thread_unref(g_thread_new("follower", follow, follower));
    }
    while (stream->followers > 0 && !stream->is_over)
        g_cond_wait(&stream->changed, &stream->lock);
    if (!stream->is_over)
        print_mark(stream);
    if (stream->failure)
        g_propagate_error(err, g_error_copy(stream->failure));
    return !stream->failure;
}

int events_main(char **arguments, GError **err)
{
    /* Threads that are waiting for an answer are left to end with the program, so this must last as long. */
    static struct stream stream;
    stream.pool = arena_new();
    stream.places = g_ptr_array_new();
    if (!events_options_parse(&stream.options, arguments, stream.pool, err))
        return EXIT_FAILURE;
    g_autoptr(GPtrArray) starts = find_starts(&stream, err);
    return starts && run(&stream, starts, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
