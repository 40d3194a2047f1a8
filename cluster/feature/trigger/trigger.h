/* strigger's triggers. Those that an event concerns are stirred, and at the end of the batch each is stored or becomes
 * a chore: so the event and its program are committed together. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "proto/trigger.pb-c.h"

struct triggers *triggers_new(void);
void triggers_free(struct triggers *triggers);
bool triggers_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);

request_handler triggers_handle_set, triggers_handle_list, triggers_handle_clear;

/* Before the states that slurm.conf gives nodes are applied, and while the core still knows its predecessor. */
void triggers_start(struct core *core);

/* These cost one test while there are no triggers. */
void triggers_note_node(struct core *core, const struct node *node);
void triggers_note_release(struct core *core, const struct job *job); /* it has given its nodes back */
void triggers_note_job(struct core *core, const struct job *job);
void triggers_note_dbd(struct core *core);

/* For an event that is about no node or job. */
void triggers_announce(struct core *core, Trigger__Event event);

void triggers_tick(struct core *core);
void triggers_flush(struct core *core);
