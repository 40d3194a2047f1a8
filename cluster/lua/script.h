/* A site's job_submit.lua, loaded into this process. */
#pragma once

#include "common/base/pb.h"
#include "proto/job_submit.pb-c.h"

typedef struct lua_State submit_script;

/* NULL if it cannot be used. Either way *ruling, in pool, tells what happened. */
submit_script *script_load(const ScreenScript *source, Ruling **ruling, arena *pool);
void script_free(submit_script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(submit_script, script_free)

/* Calls the script for the first case of the question. */
Ruling *script_rule(submit_script *script, const ScreenQuestion *question, arena *pool);
