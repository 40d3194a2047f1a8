/* strigger's triggers. Those that an event concerns are marked, and at the end of the batch each is stored or becomes
 * a script call: so the event and its program are committed together. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "proto/trigger.pb-c.h"

#define EVENT(name) (1U << TRIGGER__EVENT__##name)
#define NODE_EVENTS (EVENT(DOWN) | EVENT(UP) | EVENT(DRAINED) | EVENT(FAIL) | EVENT(IDLE))

struct trigger {
    uint64_t key;    /* its job, above its id */
    Trigger *record; /* in pool */
    unsigned events;
    bitmap *nodes;    /* NULL is all of them */
    bitmap *affected; /* those that have had an event since it last ran, or NULL */
    int64_t idle_seen_at;
    bool is_changed;
    bool is_spent; /* its job has gone, so it can have no more events */
    arena *pool;
};

struct triggers {
    GTree *by_key;
    GPtrArray *changed;
    uint8_t *node_states; /* the events that hold of each node; NULL until there is a trigger */
    int64_t dbd_heard_at;
    bool has_ticked; /* in this batch */
    bool dbd_is_down;
    bool backup_is_down;
};

/* Copies the record, which has its id. */
struct trigger *trigger_add(struct core *core, const Trigger *record);
void trigger_remove(struct core *core, struct trigger *trigger);
void trigger_mark_changed(struct core *core, struct trigger *trigger);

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

/* events.c: the hooks. They cost one test while there are no triggers. */
void triggers_start(struct core *core);
void triggers_tick(struct core *core);
void triggers_note_node(struct core *core, const struct node *node);
void triggers_note_job_event(struct core *core, struct job *job, enum job_event event);
void triggers_note_cluster_event(struct core *core, enum cluster_event event);

/* requests.c */
request_handler triggers_handle_set, triggers_handle_list, triggers_handle_clear;
