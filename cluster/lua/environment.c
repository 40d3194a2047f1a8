/* job_desc.environment. What the script sets is kept in the spec, since the payload may go on to another cluster. */
#include <string.h>

#include "cluster/lua/call.h"

/* Pushes the last value that the block gives the variable, if it gives any. */
static bool push_from_block(lua_State *lua, ProtobufCBinaryData block, const char *name)
{
    const size_t skipped = strlen(name) + 1;
    const char *value = NULL;
    size_t value_length = 0;
    for (size_t at = 0, length = 0; at < block.len; at += length + 1) {
        const char *entry = (const char *)block.data + at;
        length = strnlen(entry, block.len - at);
        if (length >= skipped && strncmp(entry, name, skipped - 1) == 0 && entry[skipped - 1] == '=') {
            value = entry + skipped;
            value_length = length - skipped;
        }
    }
    return value && lua_pushlstring(lua, value, value_length);
}

static ProtobufCBinaryData set_so_far(const struct call *call)
{
    const JobView *job = call->job_case->job;
    return job && !call->spec->has_site_variables ? job->spec->site_variables : call->spec->site_variables;
}

static int get_variable(lua_State *lua)
{
    const struct call *call = call_of(lua);
    const Payload *payload = call->question->payload;
    const char *name = luaL_checkstring(lua, 2);
    return push_from_block(lua, set_so_far(call), name) ||
           (payload && push_from_block(lua, payload->environment, name));
}

static int set_variable(lua_State *lua)
{
    const struct call *call = call_of(lua);
    const char *name = luaL_checkstring(lua, 2);
    const char *label = arena_printf(call->pool, "environment.%s", name);
    if (!*name || strchr(name, '='))
        return luaL_error(lua, "job_desc.%s is not a variable's name", label);
    const char *entry = arena_printf(call->pool, "%s=%s", name, values_check_text(lua, 3, label));
    ProtobufCBinaryData before = set_so_far(call), after = {before.len + strlen(entry) + 1};
    after.data = arena_alloc(call->pool, after.len);
    memcpy(before.len ? mempcpy(after.data, before.data, before.len) : after.data, entry, after.len - before.len);
    PB_SET(call->spec, site_variables, after);
    return 0;
}

void environment_push(lua_State *lua)
{
    values_push_proxy(lua, get_variable, set_variable);
}
