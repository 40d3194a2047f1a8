/* What a node keeps in SlurmdSpoolDir:
 *
 *   id                 random, and the lock that keeps a second noded out
 *   scripts            the lock of PrologFlags=Serial
 *   steps/NAME         the record of a launch: a FIFO, which the step's shepherd holds open and takes orders from
 *   steps/NAME.result  empty until the step has ended
 *   jobs/NAME          the ready file of a job whose prolog has run; NAME is that of its extern step
 *   files/KIND.NAME    what a step's user needs to read, such as the script
 *   files/launch.NAME  an extern step's Launch, so that its epilog can run after a crash
 *   files/progress.NAME  how long a step had run a moment ago, so that it is charged that after a crash
 *   bin/               the commands that only jobs have
 */
#pragma once

#include "common/base/pb.h"
#include "proto/node.pb-c.h"

struct spool {
    char *path;
    uint64_t id;
    int steps; /* the folder */
    int lock;  /* -1 unless claimed or locked */
};

enum spool_file {
    SPOOL_SCRIPT,
    SPOOL_X11_AUTHORITY,
    SPOOL_READY_FILE,
    SPOOL_LAUNCH,
    SPOOL_PROGRESS,
    SPOOL_FILE_KINDS,
};

/* For noded: makes whatever is missing, and takes the lock. */
struct spool *spool_claim(const char *path, GError **err);
struct spool *spool_open(const char *path, GError **err);

/* For the fork server, and so for its shepherds: spool_await_unlocked waits for a while until all that have called this
 * have exited. */
bool spool_lock_shared(struct spool *spool, GError **err);
void spool_await_unlocked(const struct spool *spool);

/* For PrologFlags=Serial: waits for the lock, which lasts until the descriptor is closed. -1 on failure. */
int spool_lock_scripts(const struct spool *spool, GError **err);

void spool_free(struct spool *spool);

/* "SERIAL.RUN.STEP.COMPONENT.NODE". The caller frees it, like the next two. */
char *spool_name(const StepKey *key);

/* The name of the extern step of the same job on the same node. */
char *spool_job_name(const StepKey *key);
char *spool_file_path(const struct spool *spool, enum spool_file kind, const char *name);

/* The folder bin/. The caller frees it. */
char *spool_command_folder(const struct spool *spool);

/* The keys of all launches on record, in pool. The caller frees the array. */
GPtrArray *spool_list(const struct spool *spool, arena *pool, GError **err);

/* Records a launch, unless that is done, and returns the shepherd's end of its FIFO, or -1. */
int spool_record(const struct spool *spool, const char *name, GError **err);

/* The end for writing orders, which reports an error once the shepherd has closed its own. -1, with errno ENXIO, if
 * that has happened already. */
int spool_reach_shepherd(const struct spool *spool, const char *name);

/* Makes the record durable, with room for the result, and returns that file, or -1. */
int spool_commit(const struct spool *spool, const char *name, GError **err);

/* Whether a launch has neither a shepherd nor a commit, so that none of its tasks has run or ever will. */
bool spool_never_began(const struct spool *spool, const char *name);

bool spool_is_full(const struct spool *spool);

/* NULL if the step left none. */
StepResult *spool_read_result(const struct spool *spool, const char *name, arena *pool);

/* Durably, until spool_remove_files. Reading gives NULL if there is none. */
bool spool_keep_launch(const struct spool *spool, const char *name, const Launch *launch, GError **err);
Launch *spool_read_launch(const struct spool *spool, const char *name, arena *pool);

/* Not durably, and until spool_remove_files. Reading gives zeroes if there is none. */
struct progress {
    uint64_t elapsed_ms;
    uint64_t ran_ms;
};
void spool_note_progress(const struct spool *spool, const char *name, struct progress progress);
struct progress spool_read_progress(const struct spool *spool, const char *name);

/* Makes a file that only its owner may read, or run. */
bool spool_give_file(const char *path, ProtobufCBinaryData contents, uid_t owner, GError **err);

void spool_remove_files(const struct spool *spool, const char *name);
void spool_forget(const struct spool *spool, const char *name);
