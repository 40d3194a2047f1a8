/* The controller's pure core: (state, input, now) -> (changes, effects).
 *
 * It reads no clock, socket or file. Whoever drives it hands it messages, calls core_flush, commits the batch that
 * comes back, and only then sends the batch's messages. The daemon and the tests drive it alike. */
#pragma once

#include "cluster/base/state.h"

/* A core begins empty. It is handed every stored record, in order of kind and key, and then started. */
struct core *core_new(const struct conf *conf, int64_t now_ms, GError **err);
bool core_restore(struct core *core, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value,
                  GError **err);

/* Before the records, for a driver whose time is that since its host's boot plus core->record.clock_offset_ms. It names
 * the boot, and says how long after it core_new was called. Restoring then sets the time and the offset. */
void core_set_boot(struct core *core, uint64_t boot, int64_t since_boot_ms);

/* With a predecessor, whose last batch has been committed, it also takes over what is not stored: the nodes' sessions
 * and the requests that are held. */
void core_start(struct core *core);
void core_free(struct core *core);

typedef struct core controller_core;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(controller_core, core_free)

/* Takes message->pool. */
void core_handle(struct core *core, struct message *message, int64_t now_ms);

/* The result of one of a batch's script calls. failure is NULL if the program succeeded. */
void core_finish_script_call(struct core *core, uint64_t number, const char *failure, int64_t now_ms);

/* Does what is due and schedules. The caller owns the batch. */
struct batch *core_flush(struct core *core, int64_t now_ms);

/* When core_flush is next needed, if no message comes first. */
int64_t core_next_wake(const struct core *core);

/* Likewise, but for the housekeeping of each second, which a simulation skips. INT64_MAX for never. */
int64_t core_next_work(const struct core *core);
