/* Values on their way between messages and Lua. */
#include <string.h>

#include "cluster/lua/call.h"

void values_push_field(lua_State *lua, const void *message, const ProtobufCFieldDescriptor *field)
{
    if (!pb_is_set(message, field))
        lua_pushnil(lua);
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        lua_pushstring(lua, G_STRUCT_MEMBER(const char *, message, field->offset));
    else if (field->type == PROTOBUF_C_TYPE_INT64 || field->type == PROTOBUF_C_TYPE_UINT64)
        lua_pushinteger(lua, G_STRUCT_MEMBER(int64_t, message, field->offset));
    else
        lua_pushinteger(lua, G_STRUCT_MEMBER(uint32_t, message, field->offset));
}

void values_push_proxy(lua_State *lua, lua_CFunction get, lua_CFunction set)
{
    lua_newtable(lua);
    lua_newtable(lua);
    luaL_setfuncs(lua, (luaL_Reg[]){{"__index", get}, {set ? "__newindex" : NULL, set}, {0}}, 0);
    lua_setmetatable(lua, -2);
}

const char *values_check_text(lua_State *lua, int index, const char *name)
{
    size_t length = 0;
    const char *text = lua_tolstring(lua, index, &length);
    if (!text || strlen(text) != length)
        luaL_error(lua, "job_desc.%s must be text, not %s", name, luaL_typename(lua, index));
    return arena_strdup(call_of(lua)->pool, text);
}

uint64_t values_check_count(lua_State *lua, int index, const char *name, uint64_t most)
{
    int is_number = false;
    lua_Number number = lua_tonumberx(lua, index, &is_number);
    if (!is_number || !(number >= 0 && number <= (lua_Number)most))
        luaL_error(lua, "job_desc.%s must be a number from 0 to %I, not %s", name, (lua_Integer)most,
                   luaL_tolstring(lua, index, NULL));
    return (uint64_t)number;
}
