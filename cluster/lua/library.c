/* The table "slurm": constants, return codes and ways to say things. */
#include <string.h>

#include "cluster/base/slurm_constants.h"
#include "cluster/lua/call.h"
#include "cluster/lua/job_values.h"
#include "common/text/duration.h"
#include "common/text/printable.h"

enum {
    MAX_SAID_BYTES = 64 << 10
};

static const struct constant {
    const char *name;
    lua_Integer value;
    Err code; /* of one that is returned */
} constants[] = {
    {"SUCCESS", 0},
    {"ERROR", -1},
    {"FAILURE", -1},
    {"ESLURM_ACCESS_DENIED", 2002, ERR__DENIED},
    {"ESLURM_INVALID_NODE_COUNT", 2006, ERR__INVALID_NODE_COUNT},
    {"ESLURM_JOB_MISSING_SIZE_SPECIFICATION", 2008},
    {"ESLURM_INVALID_ACCOUNT", 2045, ERR__INVALID_ACCOUNT},
    {"ESLURM_INVALID_LICENSES", 2048, ERR__INVALID_LICENSE},
    {"ESLURM_ACCOUNTING_POLICY", 2050, ERR__ACCOUNTING_POLICY},
    {"ESLURM_INVALID_TIME_LIMIT", 2051, ERR__INVALID_TIME_LIMIT},
    {"ESLURM_MISSING_TIME_LIMIT", 8000, ERR__INVALID_TIME_LIMIT},
    {"ESLURM_INVALID_PARTITION_NAME", 2000, ERR__INVALID_PARTITION},
    {"ESLURM_INVALID_FEATURE", 2029, ERR__INVALID_FEATURE},
    {"ESLURM_INVALID_QOS", 2066, ERR__INVALID_QOS},
    {"ESLURM_INVALID_GRES", 2072, ERR__INVALID_GRES},

    {"NO_VAL", NO_VAL},
    {"NO_VAL16", NO_VAL16},
    {"NO_VAL8", UINT8_MAX - 1},
    {"INFINITE", UNLIMITED},
    {"NICE_OFFSET", NICE_OFFSET},
    {"JOB_SHARED_NONE", JOB_SHARED_NONE},
    {"JOB_SHARED_OK", JOB_SHARED_OK},
    {"JOB_SHARED_USER", JOB_SHARED_USER},
    {"KILL_INV_DEP", KILL_INV_DEP},
    {"NO_KILL_INV_DEP", NO_KILL_INV_DEP},

    /* No job has these, and giving one to a job is an error. */
    {"JOB_SHARED_MCS", 3},
    {"GRES_ENFORCE_BIND", 1 << 4},
    {"SPREAD_JOB", 1 << 8},
    {"USE_MIN_NODES", 1 << 9},
    {"GRES_DISABLE_BIND", 1 << 19},
};

Err library_error_code(lua_Integer returned)
{
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        if (constants[i].value == returned && constants[i].code)
            return constants[i].code;
    return ERR__REFUSED;
}

enum listener {
    TO_USER,
    TO_LOG,
    TO_DEBUG_LOG,
};

static void tell_user(const struct call *call, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *shown = printable_copy(g_strdelimit(*line, "\t\r", ' '));
        const char *before = call->result->notice;
        if (*shown)
            call->result->notice = arena_printf(call->pool, "%s%s%s", before ? before : "", before ? "\n" : "", shown);
    }
}

static int say(lua_State *lua, enum listener listener, const char *text)
{
    enum {
        COST_OF_A_LINE = 64
    };
    struct call *call = call_of(lua);
    for (const char *at = text; *at; at++)
        call->said += *at == '\n' ? COST_OF_A_LINE : 1;
    if ((call->said += COST_OF_A_LINE) > MAX_SAID_BYTES)
        return 0;
    if (listener == TO_USER)
        tell_user(call, text);
    else if (listener == TO_LOG)
        PB_ADD(call->pool, call->result, log, arena_strdup(call->pool, text));
    else
        PB_ADD(call->pool, call->result, debug_log, arena_strdup(call->pool, text));
    return 0;
}

/* Its upvalues are the listener and string.format. */
static int say_formatted(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(2));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    return say(lua, lua_tointeger(lua, lua_upvalueindex(1)), lua_tostring(lua, -1));
}

static int say_to_user(lua_State *lua)
{
    return say(lua, TO_USER, luaL_checkstring(lua, 1));
}

static int say_error(lua_State *lua)
{
    return say(lua, TO_LOG, luaL_checkstring(lua, 1));
}

static int say_at_level(lua_State *lua)
{
    return say(lua, luaL_checknumber(lua, 1) > 0 ? TO_DEBUG_LOG : TO_LOG, luaL_checkstring(lua, 2));
}

static int parse_minutes(lua_State *lua)
{
    uint32_t minutes = 0;
    lua_pushinteger(lua, duration_parse_minutes(luaL_checkstring(lua, 1), &minutes, NULL) ? minutes : NO_VAL);
    return 1;
}

static void add_functions(lua_State *lua)
{
    static const luaL_Reg plain[] = {
        {"user_msg", say_to_user}, {"error", say_error}, {"log", say_at_level}, {"time_str2mins", parse_minutes}, {0}};
    static const struct {
        const char *name;
        enum listener listener;
    } formatted[] = {
        {"log_user", TO_USER},         {"log_error", TO_LOG},        {"log_info", TO_LOG},
        {"log_verbose", TO_DEBUG_LOG}, {"log_debug", TO_DEBUG_LOG},  {"log_debug2", TO_DEBUG_LOG},
        {"log_debug3", TO_DEBUG_LOG},  {"log_debug4", TO_DEBUG_LOG},
    };
    luaL_setfuncs(lua, plain, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(formatted); i++) {
        lua_pushinteger(lua, formatted[i].listener);
        lua_getglobal(lua, "string");
        lua_getfield(lua, -1, "format");
        lua_remove(lua, -2);
        lua_pushcclosure(lua, say_formatted, 2);
        lua_setfield(lua, -2, formatted[i].name);
    }
}

static void add_integer(lua_State *lua, const char *name, lua_Integer value)
{
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, name);
}

static void add_float(lua_State *lua, const char *name, lua_Number value)
{
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, name);
}

/* A return code that came out as nil would let the job in. */
static int refuse_name(lua_State *lua)
{
    return luaL_error(lua, "slurm.%s is not supported", luaL_tolstring(lua, 2, NULL));
}

void library_open(lua_State *lua, const char *cluster)
{
    values_push_proxy(lua, refuse_name, NULL);
    add_functions(lua);
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        add_integer(lua, constants[i].name, constants[i].value);
    for (const struct mail_bit *row = job_mail_bits; row->type; row++)
        add_integer(lua, row->constant, row->bit);
    add_float(lua, "NO_VAL64", NO_VAL64);
    add_float(lua, "INFINITE64", NO_VAL64);
    add_float(lua, "MEM_PER_CPU", MEM_PER_CPU);
    lua_pushstring(lua, cluster);
    lua_setfield(lua, -2, "CLUSTER_NAME");
    lua_setglobal(lua, "slurm");
}
