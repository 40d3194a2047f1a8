/* One version of job_submit.lua, and the skerry-lua that runs it. That is a process apart, since only a kill ends a
 * script that waits on a hung file system or spins inside a library; the next call starts another. Calls block, each
 * for JobSubmitTimeout at the most, and one thread makes them at a time. */
#pragma once

#include "common/base/pb.h"
#include "proto/job_submit.pb-c.h"

typedef struct interpreter interpreter;
struct conf;

/* Reads the file, whose faults the next two functions report. */
interpreter *interpreter_new(const struct conf *conf);
interpreter *interpreter_ref(interpreter *script);
void interpreter_unref(interpreter *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(interpreter, interpreter_unref)

/* Loads the script, unless it is loaded. */
bool interpreter_start(interpreter *script, GError **err);

/* For a question of one case. */
JobSubmitResult *interpreter_call(interpreter *script, const JobSubmitQuestion *question, arena *pool, GError **err);
