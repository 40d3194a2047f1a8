/* What the files of skerry-lua share. Lua raises errors by longjmp, so whatever they allocate is in the call's pool. */
#pragma once

#include <lauxlib.h>

#include "common/base/pb.h"
#include "proto/job_submit.pb-c.h"

/* The script's loading, or one call of one of its functions. */
struct call {
    arena *pool;
    const JobSubmitQuestion *question; /* NULL while it loads, like the next two */
    const JobSubmitCase *job_case;
    JobSpec *spec; /* job_desc, as the script has left it so far */
    uint32_t min_cpus;
    JobSubmitResult *result;
    size_t said; /* bytes, to the user and to the log */
};

/* The one in progress. */
struct call *call_of(lua_State *lua);

/* library.c: makes the global "slurm". */
void library_open(lua_State *lua, const char *cluster);

/* What a number that the script returns means. */
Err library_error_code(lua_Integer returned);

/* job_fields.c: these push job_desc and job_rec. The last settles what depends on several fields. */
void job_fields_push_request(lua_State *lua);
void job_fields_push_record(lua_State *lua);
void job_fields_finish(lua_State *lua);

/* environment.c: pushes job_desc.environment. */
void environment_push(lua_State *lua);

/* values.c */
void values_push_field(lua_State *lua, const void *message, const ProtobufCFieldDescriptor *field);

/* A table that hands the keys that it lacks to these functions. set may be NULL. */
void values_push_proxy(lua_State *lua, lua_CFunction get, lua_CFunction set);

/* A string without NULs, in the call's pool. name is for the error. */
const char *values_check_text(lua_State *lua, int index, const char *name);

/* A number from 0 to most, less any fraction. */
uint64_t values_check_count(lua_State *lua, int index, const char *name, uint64_t most);
