/* The controller's pure core: (state, input, now) -> (changes, effects).
 *
 * It reads no clock, socket or file. Whoever drives it hands it messages, calls core_flush, commits the batch that
 * comes back, and only then sends the batch's messages. The daemon and the tests drive it alike. */
#pragma once

#include "cluster/base/batch.h"
#include "cluster/beacon/backup.h"
#include "common/base/each.h"
#include "common/bus/bus.h"
#include "proto/store.pb-c.h"

struct conf;

/* Each part is private to the folder that defines it, unless its header says otherwise. */
struct core {
    const struct conf *conf; /* borrowed */
    const char *name;        /* interned */
    int64_t now_ms;          /* never decreases */
    int64_t now;             /* the same, in seconds */
    int64_t started_at;
    int64_t next_tick_ms;
    ClusterRecord record;
    bool record_changed;
    bool runs_chores; /* set by a driver that will run programs and report back; a simulation must not */
    struct succession succession;
    bool outdated;            /* its records now call for another core, which must take over after the next flush */
    struct core *predecessor; /* while it is being restored to take over from one */

    struct batch *batch; /* what the inputs since the last flush have led to */
    uint64_t dbd_epoch;  /* as last heard */
    GHashTable *doors;   /* attendance.c's, by site */

    struct requests *requests;
    struct receipts *receipts;
    struct blobs *blobs;
    struct machine *machine;
    struct shapes *shapes;
    struct jobs *jobs;
    struct depends *depends;
    struct singletons *singletons;
    struct fed *fed;
    struct calendar *calendar;
    GQueue replacing; /* cluster/nonstop's: the ids of the jobs that wait for replacement nodes */
    struct sched *sched;
    struct policy *policy;
    struct allocations *allocations;
    struct chores *chores;
    struct screen *screen;
    struct triggers *triggers;
    struct buffers *buffers;
};

/* A core begins empty. It is handed every stored record, in order of kind and key, and then started. */
struct core *core_new(const struct conf *conf, int64_t now_ms, GError **err);
bool core_restore(struct core *core, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value,
                  GError **err);

/* With a predecessor, whose last batch has been committed, it also takes over what is not stored: the nodes' sessions
 * and the requests that are held. */
void core_start(struct core *core);
void core_free(struct core *core);

/* Moves the epoch and the serials past those of any store that was lost before now. */
void core_skip_to_now(struct core *core);

typedef struct core controller_core;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(controller_core, core_free)

/* Takes message->pool. */
void core_handle(struct core *core, struct message *message, int64_t now_ms);

/* The result of one of a batch's chores. failure is NULL if the program succeeded. */
void core_finish_chore(struct core *core, uint64_t number, const char *failure, int64_t now_ms);

/* Does what is due and schedules. The caller owns the batch. */
struct batch *core_flush(struct core *core, int64_t now_ms);

/* When core_flush is next needed, if no message comes first. */
int64_t core_next_wake(const struct core *core);

/* Likewise, but for the housekeeping of each second, which a simulation skips. INT64_MAX for never. */
int64_t core_next_work(const struct core *core);
