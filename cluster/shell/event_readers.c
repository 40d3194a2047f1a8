/* A position's number is that of a change, times SLOTS, plus the index of the next of its events to be read. */
#include "cluster/shell/event_readers.h"

#include "cluster/base/request.h"
#include "cluster/request/events/describe.h"
#include "cluster/request/events/interest.h"

enum {
    SLOTS = 4, /* more than the events that one change can have */
    /* These two bound what a commit may have to wait for. */
    PAGE_BYTES = 64 * 1024,
    READERS_A_TURN = 256,
};

struct event_reader {
    struct message request;
    interest *wanted;
    const char *cluster; /* interned */
    uint64_t next;
    int64_t answer_by;
};

/* The events of the changes that lie between two positions. */
struct page {
    uint64_t start;
    uint64_t end;
    GPtrArray *events;
};

struct event_reader *event_reader_new(const struct core *core, const struct message *message, GError **err)
{
    interest *wanted = interest_new(core, message->envelope->caller, message->body, message->pool, err);
    if (!wanted)
        return NULL;
    struct event_reader *reader = ARENA_NEW(message->pool, struct event_reader, 1);
    *reader = (struct event_reader){*message, wanted, core->name,
                                    .answer_by = g_get_monotonic_time() + REQUEST_HOLD_MS * G_TIME_SPAN_MILLISECOND};
    return reader;
}

void event_reader_free(void *reader)
{
    interest_free(((struct event_reader *)reader)->wanted);
    arena_free(((struct event_reader *)reader)->request.pool);
}

static uint64_t position_after(uint64_t change)
{
    return (change + 1) * SLOTS;
}

static void refuse(const struct event_readers *event_readers, struct event_reader *reader, const GError *reason)
{
    bus_refuse(event_readers->link, &reader->request, reason);
    event_reader_free(reader);
}

static bool blame_age(const struct event_reader *reader, const char *what, GError **err)
{
    return error_set(err, ERR__NOT_FOUND, "%s is too old: cluster \"%s\" no longer keeps all the events since then",
                     what, reader->cluster);
}

static bool find_start(const struct event_readers *event_readers, struct event_reader *reader, GError **err)
{
    const EventQuery *query = reader->request.body;
    uint64_t change = store_head(event_readers->disk);
    bool is_kept = true;

    if (query->from && query->from->incarnation != store_incarnation(event_readers->disk))
        return error_set(err, ERR__NOT_FOUND, "the cursor is too old: cluster \"%s\" has been restored or wiped since",
                         reader->cluster);
    if (query->from && (query->from->number < position_after(0) || query->from->number > position_after(change)))
        return error_set(err, ERR__BAD_INPUT, "the cursor is not one that cluster \"%s\" has given", reader->cluster);
    if (!query->from && query->has_since &&
        !store_find_change(event_readers->disk, query->since, &change, &is_kept, err))
        return false;
    reader->next = query->from ? query->from->number : position_after(change);
    return is_kept || query->since == 0 || blame_age(reader, "the starting time", err);
}

void event_readers_admit(struct event_readers *event_readers, struct event_reader *reader)
{
    g_autoptr(GError) err = NULL;
    if (find_start(event_readers, reader, &err))
        g_queue_push_tail(&event_readers->behind, reader);
    else
        refuse(event_readers, reader, err);
}

static bool read_page(const struct event_readers *event_readers, const struct event_reader *reader, struct page *page,
                      arena *pool, GError **err)
{
    FeedBatch batch = FEED_BATCH__INIT;
    batch.after = PB_NEW(pool, position);
    batch.after->number = reader->next / SLOTS - 1;
    page->start = position_after(batch.after->number);
    if (!store_read_changes(event_readers->disk, &batch, PAGE_BYTES, pool, err))
        return false;
    if (position_after(batch.after->number) > page->start)
        return blame_age(reader, "the cursor", err);

    page->end = position_after(batch.after->number + batch.n_changes);
    for (size_t i = 0; i < batch.n_changes; i++) {
        const Change *change = pb_unpack(pool, &change__descriptor, batch.changes[i], err);
        if (!change)
            return false;
        for (size_t j = 0; j < change->n_events; j++) {
            Event *event = event_describe(change, j, reader->cluster, pool);
            event->next = page->start + i * SLOTS + (j + 1 < change->n_events ? j + 1 : SLOTS);
            g_ptr_array_add(page->events, event);
        }
    }
    return true;
}

static bool has_caught_up(const struct event_readers *event_readers, const struct event_reader *reader)
{
    return reader->next == position_after(store_head(event_readers->disk));
}

static void answer(const struct event_readers *event_readers, struct event_reader *reader, EventPage *reply)
{
    reply->next = PB_NEW(reader->request.pool, position);
    reply->next->incarnation = store_incarnation(event_readers->disk);
    reply->next->number = reader->next;
    reply->caught_up = has_caught_up(event_readers, reader);
    bus_answer(event_readers->link, &reader->request, interest_name_people(reader->wanted, reply));
    event_reader_free(reader);
}

/* Answers the reader, or queues it again. */
static void offer(struct event_readers *event_readers, struct event_reader *reader, const struct page *page,
                  int64_t now)
{
    EventPage reply = EVENT_PAGE__INIT;
    if (page->start <= reader->next && reader->next < page->end) {
        EACH_ITEM (Event, event, page->events)
            if (event->next > reader->next && interest_covers(reader->wanted, event))
                PB_ADD(reader->request.pool, &reply, events, event);
        reader->next = page->end;
    }
    if (reply.n_events > 0 || reader->request.envelope->verb == VERB__EVENT_READ || now >= reader->answer_by)
        answer(event_readers, reader, &reply);
    else
        g_queue_push_tail(has_caught_up(event_readers, reader) ? &event_readers->waiting : &event_readers->behind,
                          reader);
}

/* The first reader chooses the page. It serves all those who are at the same place, as most are. */
static void serve_page(struct event_readers *event_readers, int64_t now)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autoptr(GError) err = NULL;
    struct page page = {.events = events};

    if (!read_page(event_readers, g_queue_peek_head(&event_readers->behind), &page, pool, &err)) {
        refuse(event_readers, g_queue_pop_head(&event_readers->behind), err);
        return;
    }
    GQueue passed_over = G_QUEUE_INIT;
    for (size_t turns = MIN(event_readers->behind.length, READERS_A_TURN); turns > 0; turns--) {
        struct event_reader *reader = g_queue_pop_head(&event_readers->behind);
        if (page.start <= reader->next && (reader->next < page.end || has_caught_up(event_readers, reader)))
            offer(event_readers, reader, &page, now);
        else
            g_queue_push_head(&passed_over, reader);
    }
    while (passed_over.length > 0)
        g_queue_push_head(&event_readers->behind, g_queue_pop_head(&passed_over));
}

bool event_readers_is_behind(const struct event_readers *event_readers)
{
    return event_readers->behind.length > 0;
}

void event_readers_serve(struct event_readers *event_readers)
{
    const int64_t now = g_get_monotonic_time();
    bool has_news = event_readers->head != store_head(event_readers->disk);
    event_readers->head = store_head(event_readers->disk);
    for (const struct event_reader *first; (first = g_queue_peek_head(&event_readers->waiting));) {
        if (!has_news && now < first->answer_by)
            break;
        g_queue_push_tail(&event_readers->behind, g_queue_pop_head(&event_readers->waiting));
    }
    if (event_readers_is_behind(event_readers))
        serve_page(event_readers, now);
}

void event_readers_dismiss(struct event_readers *event_readers)
{
    g_queue_clear_full(&event_readers->behind, event_reader_free);
    g_queue_clear_full(&event_readers->waiting, event_reader_free);
}
