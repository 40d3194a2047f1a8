/* Whether nodes are in service, and the record of when they were not. */
#pragma once

#include "cluster/node/machine.h"

/* A node that is down loses its jobs; one that is drained keeps them and takes no more. */
void health_set_down(struct core *core, struct node *node, const char *reason, const char *user);
void health_set_drain(struct core *core, struct node *node, const char *reason, const char *user);
void health_undrain(struct core *core, struct node *node);
void health_resume(struct core *core, struct node *node);
void health_set_reason(struct core *core, struct node *node, const char *reason, const char *user);

/* Its noded has said nothing for SlurmdTimeout, or has spoken, from a spool that may be new. */
void health_note_silence(struct core *core, struct node *node);
void health_note_hello(struct core *core, struct node *node, uint64_t spool);

/* Works out afresh whether jobs may start there. */
void health_review(struct core *core, const struct node *node);

bool health_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);

/* Gives the nodes that the store does not know the state that slurm.conf does. */
void health_start(struct core *core);
