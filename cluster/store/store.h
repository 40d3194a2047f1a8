/* The controller's durable state, in one SQLite file: current records, and an outbox of numbered changes for dbd.
 * One thread uses a store at a time, and one process: it stays locked while it is open. */
#pragma once

#include "cluster/base/batch.h"

typedef struct store store;

/* Makes the folder and the file if they are missing, and migrates a store of an earlier format. A new store takes
 * incarnation as its own. */
store *store_open(const char *folder, uint64_t incarnation, GError **err);
void store_close(store *disk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store, store_close)

/* Visits every record but the blobs, in order of kind and key. */
typedef bool record_visitor(void *context, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value,
                            GError **err);
bool store_load(store *disk, record_visitor *visit, void *context, GError **err);

/* Applies the writes and changes of an array of batches in one transaction, which is on the disk when this returns. */
bool store_commit(store *disk, const GPtrArray *batches, GError **err);

/* Appends a blob. ERR__NOT_FOUND if it is not there. */
bool store_read_blob(store *disk, ProtobufCBinaryData key, GByteArray *out, GError **err);

/* Without reading it. One that is missing has a size of 0. */
bool store_measure_blob(store *disk, ProtobufCBinaryData key, size_t *size, GError **err);

/* The outbox's incarnation, and the number of its newest change. */
uint64_t store_incarnation(const store *disk);
uint64_t store_head(const store *disk);

/* Adds the changes that follow batch->after to it, in pool, until they come to max_bytes. If the first of them has
 * been pruned, moves batch->after on to the oldest that is kept. */
bool store_read_changes(store *disk, FeedBatch *batch, size_t max_bytes, arena *pool, GError **err);

/* Finds the number of the last change before that time. If those that are kept begin later, and others have been
 * dropped, clears *is_kept, and gives the last of those. */
bool store_find_change(store *disk, int64_t time, uint64_t *number, bool *is_kept, GError **err);

/* Drops changes that are both numbered up to last and older than before. */
bool store_prune(store *disk, uint64_t last, int64_t before, GError **err);

/* Writes a copy to STATE_COPY in the store's folder. */
bool store_copy(store *disk, GError **err);

/* For a copy that has been restored: takes a new incarnation, and drops the changes that are older than keep_from. */
bool store_renew(store *disk, uint64_t incarnation, int64_t keep_from, GError **err);
