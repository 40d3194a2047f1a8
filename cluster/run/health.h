/* Whether nodes are in service, and the record of when they were not. */
#pragma once

#include "cluster/node/machine.h"
#include "proto/node.pb-c.h"

/* A node that is down loses its jobs; one that is drained keeps them and takes no more. */
/* In these three, user is the person who asked, or NULL for the controller itself. */
void health_set_down(struct core *core, struct node *node, const char *reason, const char *user);
void health_set_drain(struct core *core, struct node *node, const char *reason, const char *user);
void health_undrain(struct core *core, struct node *node);
void health_resume(struct core *core, struct node *node);
void health_set_reason(struct core *core, struct node *node, const char *reason, const char *user);

/* A node with such a fault counts as drained, whatever else is said of it. NULL ends that. */
void health_set_conf_fault(struct core *core, struct node *node, const char *fault);

/* Its noded has said nothing for SlurmdTimeout, or has said what the node has. */
void health_note_silence(struct core *core, struct node *node);
void health_note_hello(struct core *core, struct node *node, const NodeHello *hello, const NodeReport *report);

/* Works out afresh whether jobs may start there. */
void health_review(struct core *core, const struct node *node);

/* Tells dbd again of the nodes that are out of service. */
void health_repeat_outages(struct core *core);

/* For a change to its record that nothing else need know of. */
void health_save(struct core *core, const struct node *node);
