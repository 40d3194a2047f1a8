/* Burst buffers: folders in one directory, whose capacity is given out like any resource.
 *
 * A job that is eligible gets its space, and has its files staged in, before it joins the queue. Its files are staged
 * out after it has given its nodes back. The controller is not root, so a node does all the work on files, as the user.
 * A job that asks for no buffer costs each function here one test. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"

struct buffers *buffers_new(void);
void buffers_free(struct buffers *buffers);
bool buffers_restore_use(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
bool buffers_restore_persistent(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);

/* Moves the lines of all the components to the first, and checks them. */
bool buffers_admit(const struct core *core, const Caller *caller, JobSpec *const *components, size_t count, arena *pool,
                   GError **err);

/* Whether count more jobs with that first component may join the queue. */
bool buffers_have_room(const struct core *core, const JobSpec *spec, uint32_t count, GError **err);

/* For a job that has been restored; for any change to a job; and for one that leaves the queue. */
void buffers_attach(struct core *core, struct job *job);
void buffers_track(struct core *core, struct job *job);
void buffers_forget(struct core *core, const struct job *job);

/* What keeps a pending job out of the queue, or NULL. */
const char *buffers_obstacle(const struct core *core, const struct job *job);

/* Whether the job has space, or work is being done for it. It is not purged until then. */
bool buffers_are_held(const struct core *core, const struct job *job);

/* For scancel --hurry: nothing more is to be staged out. False if the job holds no buffer. */
bool buffers_hurry(struct core *core, struct job *job);

void buffers_describe(const struct core *core, const struct job *job, JobView *view, arena *pool);

/* Gives out the space that is free. Whether that changed any job. */
bool buffers_grant(struct core *core);

/* Repeats the orders that have had no result. */
void buffers_tick(struct core *core);

request_handler buffers_handle_result, buffers_handle_list;
