/* A site's job_submit.lua, loaded into this process. */
#pragma once

#include "common/base/pb.h"
#include "proto/job_submit.pb-c.h"

typedef struct lua_State submit_script;

/* NULL if it cannot be used. Either way *result, in pool, tells what happened. */
submit_script *script_load(const JobSubmitScript *source, JobSubmitResult **result, arena *pool);
void script_free(submit_script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(submit_script, script_free)

/* Calls the script for the first case of the question. */
JobSubmitResult *script_rule(submit_script *script, const JobSubmitQuestion *question, arena *pool);
