/* Burst buffers: folders in one directory, whose capacity is given out like any resource.
 *
 * A job that is eligible gets its space, and has its files staged in, before it joins the queue. Its files are staged
 * out after it has given its nodes back. The controller is not root, so a node does all the work on files, as the user.
 * A job that asks for no buffer costs each function here one test. */
#pragma once

#include "cluster/feature/burst_buffer/directives.h"
#include "cluster/job/job.h"
#include "common/conf/conf.h"
#include "proto/buffer.pb-c.h"

#define STAGE(name) BUFFER_USE__STAGE__##name

struct use {
    BufferUse *record; /* in pool, like wants */
    const struct directives *wants;
    struct job *job;
    int64_t repeat_at;
    arena *pool;
};

struct buffers {
    GHashTable *uses;       /* by the job's serial */
    GHashTable *working;    /* a set of those that have an order open */
    GHashTable *persistent; /* persistent_key to PersistentBuffer, which is malloc's */
    bool may_grant;         /* something has changed since the last attempt */
};

/* A persistent buffer's name is its owner's own. The caller frees the key. */
char *persistent_key(const char *user, const char *name);
PersistentBuffer *persistent_find(const struct core *core, const char *user, const char *name);
void persistent_create(struct core *core, const struct job *job, const struct named_buffer *named);
void persistent_forget(struct core *core, const PersistentBuffer *buffer);

uint64_t buffers_round_up(const struct core *core, uint64_t size);

/* NULL if the job asks for no buffer. */
struct use *use_find(const struct core *core, const struct job *job);

/* Whether the use has yet to destroy this one. */
bool use_destroys(const struct use *use, const struct named_buffer *named);

/* Moves on, and orders the work that the stage calls for. The caller passes the job to job_changed. */
void use_enter(struct core *core, struct use *use, BufferUse__Stage stage);

/* Holds the job, or ends it if someone is waiting at a terminal. */
void use_reject(struct core *core, struct use *use, const char *failure);
void use_save(struct core *core, const struct use *use);

/* order.c */
void order_send(struct core *core, struct use *use);

/* What keeps a pending job out of the queue, or NULL. */
const char *use_obstacle(const struct core *core, const struct job *job);

/* The part's hooks that use.c does not define. */
bool buffers_restore_persistent(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
bool buffers_admit(const struct core *core, const struct request *request, const Submission *submission, uint32_t count,
                   GError **err);
bool buffers_grant(struct core *core); /* gives out the space that is free */
void buffers_tick(struct core *core);  /* repeats the orders that have had no result */
void buffers_describe(const struct core *core, const struct job *job, JobView *view, unsigned details, arena *pool);
void explain_buffers(const struct inquiry *inquiry);
request_handler buffers_handle_list;
