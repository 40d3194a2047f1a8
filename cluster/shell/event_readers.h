/* Serves the outbox's events to "skerry events". It runs on the writer's thread, between commits, and reads one page
 * each time. A reader is just a request that says where it has got to, so one that is slow or gone costs nothing. */
#pragma once

#include "cluster/core/core.h"
#include "cluster/store/store.h"

struct event_reader;

/* For an EVENT_READ or an EVENT_WAIT, on the core's thread. Takes message->pool, unless it fails. */
struct event_reader *event_reader_new(const struct core *core, const struct message *message, GError **err);
void event_reader_free(void *reader);

struct event_readers {
    store *disk;
    bus *link;
    GQueue behind;  /* the readers for whom there is more to read, in the order of their turns */
    GQueue waiting; /* the others, in the order of their coming, or nearly */
    uint64_t head;  /* the newest change when those last had nothing to read */
};

/* Takes the reader. */
void event_readers_admit(struct event_readers *event_readers, struct event_reader *reader);

/* Whether event_readers_serve has work, even if nothing more is committed. */
bool event_readers_is_behind(const struct event_readers *event_readers);

void event_readers_serve(struct event_readers *event_readers);

/* Drops the readers unanswered. fedd asks the next controller. */
void event_readers_dismiss(struct event_readers *event_readers);
