/* The thread that owns the store. It commits all the batches that have gathered in one transaction, and only then
 * sends their messages and hands on their chores. If it cannot commit, it refuses what they answer, and the
 * controller resigns: nothing unsaved has been acknowledged. */
#pragma once

#include "cluster/shell/event_readers.h"
#include "cluster/shell/script_runner.h"
#include "cluster/store/store.h"
#include "common/bus/bus.h"

typedef struct writer writer;

/* Borrows all three until writer_stop. */
writer *writer_start(store *disk, bus *link, runner *crew);

/* Takes the batch, and dbd's FEED_PULL if pull has a pool: that is answered once the batch is committed. Waits if the
 * disk is far behind. */
void writer_add(writer *scribe, struct batch *batch, struct message *pull);

/* Takes the reader, who is served from the next batch on. */
void writer_add_reader(writer *scribe, struct event_reader *reader);

/* How many batches wait for the disk, and how many changes for dbd. */
void writer_measure(writer *scribe, uint64_t *batches, uint64_t *changes);

/* Returns once all is committed and sent. Until writer_resume, the caller has the store, and adds no batch. */
void writer_pause(writer *scribe);
void writer_resume(writer *scribe);

/* Finishes what it has been given, and frees it. */
void writer_stop(writer *scribe);
