/* What the files of this folder share. */
#pragma once

#include "cluster/feature/trigger/trigger.h"

#define EVENT(name) (1U << TRIGGER__EVENT__##name)
#define NODE_EVENTS (EVENT(DOWN) | EVENT(UP) | EVENT(DRAINED) | EVENT(FAIL) | EVENT(IDLE))

struct trigger {
    uint64_t key;    /* its job, above its id */
    Trigger *record; /* in pool */
    unsigned events;
    bitmap *nodes;  /* NULL is all of them */
    bitmap *struck; /* those that have had an event since it last ran, or NULL */
    int64_t idle_seen_at;
    bool is_stirred;
    bool is_spent; /* its job has gone, so it can have no more events */
    arena *pool;
};

struct triggers {
    GTree *by_key;
    GPtrArray *stirred;
    uint8_t *node_states; /* the events that hold of each node; NULL until there is a trigger */
    int64_t dbd_heard_at;
    bool dbd_is_down;
    bool backup_is_down;
};

/* Copies the record, which has its id. */
struct trigger *trigger_add(struct core *core, const Trigger *record);
void trigger_remove(struct core *core, struct trigger *trigger);
void trigger_stir(struct core *core, struct trigger *trigger);

/* The first whose key is above this one, or NULL. */
struct trigger *triggers_after(const struct core *core, uint64_t key);

/* The triggers of one job, or with 0 those of none; and all of them. The one in hand must not be removed. */
#define EACH_TRIGGER_OF(name, core, id) \
    for (struct trigger *name = triggers_after(core, (uint64_t)(id) << 32); (name) && (name)->record->job == (id); \
         (name) = triggers_after(core, (name)->key))
#define EACH_TRIGGER(name, core) \
    for (struct trigger *name = triggers_after(core, 0); name; (name) = triggers_after(core, (name)->key))

/* events.c: takes the nodes' states as they are now to be no news, unless it is following them already. */
void triggers_follow_nodes(struct core *core);
