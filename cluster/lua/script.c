#include "cluster/lua/script.h"

#include <lualib.h>
#include <string.h>

#include "cluster/lua/call.h"
#include "common/base/limits.h"
#include "common/conf/scripts.h"
#include "common/text/printable.h"

#define SUBMIT_FUNCTION "slurm_job_submit"
#define MODIFY_FUNCTION "slurm_job_modify"

enum {
    MAX_HEAP_BYTES = 256 << 20,
    MAX_CAUSE_BYTES = 1000,
};

/* Every coroutine has it through the state's allocator. */
struct host {
    struct call *call;
    size_t heap;
};

static struct host *host_of(lua_State *lua)
{
    void *host = NULL;
    lua_getallocf(lua, &host);
    return host;
}

struct call *call_of(lua_State *lua)
{
    if (!host_of(lua)->call)
        luaL_error(lua, "no job is being looked at");
    return host_of(lua)->call;
}

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    struct host *host = context;
    size_t heap = host->heap - (block ? old_size : 0) + size;
    if (heap > MAX_HEAP_BYTES)
        return NULL;
    host->heap = heap;
    return g_realloc(block, size);
}

static void refuse(const struct call *call, Err code, const char *message)
{
    JobSubmitResult *result = call->result;
    result->refusal = PB_NEW(call->pool, failure);
    result->refusal->code = code;
    result->refusal->message = message;
    if (!result->notice)
        return;
    g_auto(GStrv) lines = g_strsplit(result->notice, "\n", -1);
    g_autofree char *marked = g_strjoinv("\nerror: ", lines);
    result->notice = arena_printf(call->pool, "error: %s", marked);
}

/* Runs body, which is given argument, and turns an error into a refusal. */
static void attempt(lua_State *lua, struct call *call, lua_CFunction body, const void *argument)
{
    call->result = PB_NEW(call->pool, job_submit_result);
    host_of(lua)->call = call;
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, (void *)argument);
    if (lua_pcall(lua, 1, 0, 0) != LUA_OK) {
        const char *raised = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "an error without a text";
        const char *cause =
            arena_adopt(call->pool, printable_copy(arena_printf(call->pool, "%.*s", MAX_CAUSE_BYTES, raised)));
        if (!g_str_has_prefix(cause, SUBMIT_SCRIPT_NAME))
            cause = arena_printf(call->pool, SUBMIT_SCRIPT_NAME ": %s", cause);
        PB_ADD(call->pool, call->result, log, cause);
        refuse(call, ERR__REFUSED, cause);
    }
    lua_settop(lua, 0);
    host_of(lua)->call = NULL;
}

static void push_function(lua_State *lua, const char *name)
{
    if (lua_getglobal(lua, name) != LUA_TFUNCTION)
        luaL_error(lua, "it has no function %s", name);
}

static int load(lua_State *lua)
{
    const JobSubmitScript *source = lua_touserdata(lua, 1);
    const char *text = *source->text == '#' ? strchrnul(source->text, '\n') : source->text;
    luaL_openlibs(lua);
    library_open(lua, source->cluster);
    /* Many sites' Slurm has Lua 5.1. */
    (void)luaL_dostring(lua, "unpack = table.unpack; loadstring = load; table.getn = rawlen");
    if (luaL_loadbufferx(lua, text, strlen(text), "@" SUBMIT_SCRIPT_NAME, "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 0);
    push_function(lua, SUBMIT_FUNCTION);
    push_function(lua, MODIFY_FUNCTION);
    return 0;
}

submit_script *script_load(const JobSubmitScript *source, JobSubmitResult **result, arena *pool)
{
    g_autoptr(submit_script) lua = lua_newstate(allocate, g_new0(struct host, 1));
    struct call call = {pool};
    attempt(lua, &call, load, source);
    *result = call.result;
    return call.result->refusal ? NULL : g_steal_pointer(&lua);
}

void script_free(submit_script *script)
{
    g_autofree struct host *host = host_of(script);
    lua_close(script);
}

static int get_unset_partition_field(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 2);
    if (!protobuf_c_message_descriptor_get_field_by_name(&job_submit_partition__descriptor, name) &&
        !g_str_equal(name, "alternate"))
        return luaL_error(lua, "a partition's %s is not supported", name);
    return 0;
}

static void push_partitions(lua_State *lua, const JobSubmitQuestion *question)
{
    const ProtobufCMessageDescriptor *type = &job_submit_partition__descriptor;
    lua_newtable(lua);
    for (size_t i = 0; i < question->n_partitions; i++) {
        values_push_proxy(lua, get_unset_partition_field, NULL);
        for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
            values_push_field(lua, question->partitions[i], field);
            lua_setfield(lua, -2, field->name);
        }
        lua_setfield(lua, -2, question->partitions[i]->name);
    }
}

/* As in Slurm, a function that returns nothing has no objection. */
static int consult(lua_State *lua)
{
    struct call *call = call_of(lua);
    const char *function = call->job_case->job ? MODIFY_FUNCTION : SUBMIT_FUNCTION;
    lua_settop(lua, 0);
    push_function(lua, function);
    job_fields_push_request(lua);
    if (call->job_case->job)
        job_fields_push_record(lua);
    push_partitions(lua, call->question);
    lua_pushinteger(lua, call->question->caller->uid);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    int is_code = false;
    lua_Integer code = lua_tointegerx(lua, -1, &is_code);
    if (!is_code && !lua_isnil(lua, -1))
        return luaL_error(lua, "%s returned %s, not a code", function, luaL_tolstring(lua, -1, NULL));
    if (code != 0) {
        refuse(call, library_error_code(code),
               call->job_case->job ? SUBMIT_SCRIPT_NAME " refused the change" : SUBMIT_SCRIPT_NAME " refused the job");
        return 0;
    }
    job_fields_finish(lua);
    if (job_spec__get_packed_size(call->spec) > MAX_SPEC_BYTES)
        return luaL_error(lua, "it has made the job's options longer than %d bytes", MAX_SPEC_BYTES);
    call->result->spec = call->spec;
    return 0;
}

JobSubmitResult *script_rule(submit_script *script, const JobSubmitQuestion *question, arena *pool)
{
    const JobSubmitCase *job_case = question->cases[0];
    struct call call = {pool, question, job_case, arena_copy(pool, job_case->spec, sizeof *job_case->spec)};
    attempt(script, &call, consult, NULL);
    return call.result;
}
