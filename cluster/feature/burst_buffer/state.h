/* What the files of this folder share. */
#pragma once

#include "cluster/feature/burst_buffer/burst_buffer.h"
#include "cluster/feature/burst_buffer/directives.h"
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
void use_turn_back(struct core *core, struct use *use, const char *failure);
void use_save(struct core *core, const struct use *use);

/* order.c */
void order_send(struct core *core, struct use *use);
