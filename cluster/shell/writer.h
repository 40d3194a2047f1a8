/* The thread that owns the store. It commits all the batches that have gathered in one transaction, and only then
 * sends their messages and hands on their script calls. If it cannot commit, it refuses what they answer, and the
 * controller resigns: nothing unsaved has been acknowledged. */
#pragma once

#include "cluster/shell/event_readers.h"
#include "cluster/shell/script_runner.h"
#include "cluster/store/store.h"
#include "common/bus/bus.h"

struct writer;

/* Borrows all three until writer_stop. */
struct writer *writer_start(store *disk, bus *link, struct runner *runner);

/* Takes the batch, and dbd's FEED_PULL if pull has a pool: that is answered once the batch is committed. Waits if the
 * disk is far behind. */
void writer_add(struct writer *writer, struct batch *batch, struct message *pull);

/* Takes the reader, who is served from the next batch on. */
void writer_add_reader(struct writer *writer, struct event_reader *reader);

/* How many batches wait for the disk, and how many changes for dbd. */
void writer_measure(struct writer *writer, uint64_t *batches, uint64_t *changes);

/* Returns once all is committed and sent. Until writer_resume, the caller has the store, and adds no batch. */
void writer_pause(struct writer *writer);
void writer_resume(struct writer *writer);

/* Finishes what it has been given, and frees it. */
void writer_stop(struct writer *writer);
