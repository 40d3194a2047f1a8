#include "cluster/lua/job_values.h"

#include <string.h>

#include "cluster/base/slurm_constants.h"
#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/number.h"

#define TOP (-1)
#define MAX_AMOUNT (UINT64_C(1) << 53)
#define GPU_PREFIX "gpu:"

static const ProtobufCFieldDescriptor *member_of(struct field_use use)
{
    return protobuf_c_message_descriptor_get_field_by_name(&job_spec__descriptor, use.field->member);
}

static void *place_of(struct field_use use)
{
    return G_STRUCT_MEMBER_P(use.spec, member_of(use)->offset);
}

static arena *pool_of(struct field_use use)
{
    return call_of(use.lua)->pool;
}

static uint64_t check_count(struct field_use use, uint64_t most)
{
    return values_check_count(use.lua, TOP, use.field->name, most);
}

static void refuse_value(struct field_use use)
{
    luaL_error(use.lua, "job_desc.%s = %s is not supported", use.field->name, luaL_tolstring(use.lua, TOP, NULL));
}

/* Scripts use NO_VAL for fields of every width. */
static bool means_unset(struct field_use use)
{
    if (!lua_isnumber(use.lua, TOP))
        return lua_isnil(use.lua, TOP);
    lua_Number number = lua_tonumber(use.lua, TOP);
    return number == NO_VAL || number == NO_VAL64 || (use.field->unset == NO_VAL16 && number == NO_VAL16);
}

static void store(struct field_use use, bool is_given, uint64_t number)
{
    const ProtobufCFieldDescriptor *member = member_of(use);
    G_STRUCT_MEMBER(protobuf_c_boolean, use.spec, member->quantifier_offset) = is_given;
    if (member->type == PROTOBUF_C_TYPE_INT64 || member->type == PROTOBUF_C_TYPE_UINT64)
        *(uint64_t *)place_of(use) = number;
    else
        *(uint32_t *)place_of(use) = number;
}

static void get_stored(struct field_use use)
{
    values_push_field(use.lua, use.spec, member_of(use));
}

/* An empty text is none, but in a change it is the way to clear a field. */
static void store_text(struct field_use use, const char *text)
{
    *(const char **)place_of(use) = text && (*text || call_of(use.lua)->job_case->job) ? text : NULL;
}

static const char *check_text(struct field_use use)
{
    return lua_isnil(use.lua, TOP) ? NULL : values_check_text(use.lua, TOP, use.field->name);
}

static void set_text(struct field_use use)
{
    store_text(use, check_text(use));
}

static void get_number(struct field_use use)
{
    if (pb_is_set(use.spec, member_of(use)))
        get_stored(use);
    else
        lua_pushinteger(use.lua, use.field->unset);
}

static void set_number(struct field_use use)
{
    uint64_t most = member_of(use)->type == PROTOBUF_C_TYPE_BOOL ? 1 : UINT32_MAX;
    uint64_t number = means_unset(use) ? 0 : check_count(use, most);
    store(use, !means_unset(use) && (lua_Integer)number != use.field->unset, number);
}

static const char *without_gres_prefix(const char *item)
{
    return g_str_has_prefix(item, "gres:") || g_str_has_prefix(item, "gres/") ? item + strlen("gres:") : item;
}

static const char *respell_gres(const char *list, const char *prefix, arena *pool)
{
    g_autoptr(GPtrArray) items = list_split(list);
    GString *text = g_string_new(NULL);
    EACH_ITEM (const char, item, items)
        g_string_append_printf(text, "%s%s%s", text->len ? "," : "", prefix, without_gres_prefix(item));
    return arena_adopt(pool, g_string_free(text, false));
}

static void get_gres(struct field_use use)
{
    const char *list = *(const char **)place_of(use);
    lua_pushstring(use.lua, list && *list ? respell_gres(list, "gres:", pool_of(use)) : NULL);
}

static void set_gres(struct field_use use)
{
    const char *list = check_text(use);
    store_text(use, list ? respell_gres(list, "", pool_of(use)) : NULL);
}

static void clear_memory(JobSpec *spec)
{
    spec->has_mem_per_node = spec->has_mem_per_cpu = spec->has_mem_per_gpu = false;
    spec->mem_per_node = spec->mem_per_cpu = spec->mem_per_gpu = 0;
}

static void get_per_gpu(struct field_use use)
{
    get_stored(use);
    if (!lua_isnil(use.lua, TOP))
        lua_pushfstring(use.lua, "gres:" GPU_PREFIX "%I", lua_tointeger(use.lua, TOP));
}

static void set_per_gpu(struct field_use use)
{
    const char *text = check_text(use);
    const char *item = text && *text ? without_gres_prefix(text) : NULL;
    uint32_t amount = 0;
    if (item && !(g_str_has_prefix(item, GPU_PREFIX) &&
                  number_parse_u32(item + strlen(GPU_PREFIX), 0, UINT32_MAX, &amount, NULL)))
        refuse_value(use);
    if (item && place_of(use) == &use.spec->mem_per_gpu)
        clear_memory(use.spec);
    store(use, item != NULL, amount);
}

static void get_offset(struct field_use use)
{
    bool is_given = pb_is_set(use.spec, member_of(use));
    lua_pushinteger(use.lua, is_given ? (lua_Integer)NICE_OFFSET + *(int32_t *)place_of(use) : NO_VAL);
}

static void set_offset(struct field_use use)
{
    store(use, !means_unset(use), means_unset(use) ? 0 : MAX(check_count(use, NO_VAL), 3) - NICE_OFFSET);
}

static void get_priority(struct field_use use)
{
    lua_pushinteger(use.lua, use.spec->hold ? 0 : PB_GET(use.spec, priority, NO_VAL));
}

static void set_priority(struct field_use use)
{
    use.spec->has_hold = use.spec->hold = false;
    set_number(use);
}

static void set_memory(struct field_use use)
{
    uint64_t megabytes = means_unset(use) ? 0 : check_count(use, MAX_AMOUNT);
    if (!means_unset(use))
        clear_memory(use.spec);
    store(use, !means_unset(use), megabytes);
}

static void get_either_memory(struct field_use use)
{
    if (use.spec->has_mem_per_node)
        get_stored(use);
    else
        lua_pushnumber(use.lua, use.spec->has_mem_per_cpu ? MEM_PER_CPU + (double)use.spec->mem_per_cpu : NO_VAL64);
}

/* A float has no room for an amount beside the bit that says "for each CPU". */
static void set_either_memory(struct field_use use)
{
    if (!means_unset(use) && lua_tonumber(use.lua, TOP) >= MEM_PER_CPU)
        luaL_error(use.lua, "job_desc.pn_min_memory cannot hold memory for each CPU: set min_mem_per_cpu");
    use.spec->has_mem_per_cpu = use.spec->mem_per_cpu = 0;
    set_memory(use);
}

static const Sharing sharings[] = {
    [JOB_SHARED_NONE] = SHARING__EXCLUSIVE,
    [JOB_SHARED_OK] = SHARING__OVERSUBSCRIBE,
    [JOB_SHARED_USER] = SHARING__EXCLUSIVE_USER,
};

static void get_sharing(struct field_use use)
{
    lua_Integer value = NO_VAL16;
    for (size_t i = 0; i < G_N_ELEMENTS(sharings); i++)
        if (use.spec->has_sharing && use.spec->sharing == sharings[i])
            value = (lua_Integer)i;
    lua_pushinteger(use.lua, value);
}

static void set_sharing(struct field_use use)
{
    store(use, !means_unset(use), means_unset(use) ? 0 : sharings[check_count(use, JOB_SHARED_USER)]);
}

const struct mail_bit job_mail_bits[] = {
    {"INVALID_DEPEND", "MAIL_INVALID_DEPEND", 1 << 10},
    {"BEGIN", "MAIL_JOB_BEGIN", 1 << 0},
    {"END", "MAIL_JOB_END", 1 << 1},
    {"FAIL", "MAIL_JOB_FAIL", 1 << 2},
    {"REQUEUE", "MAIL_JOB_REQUEUE", 1 << 3},
    {"STAGE_OUT", "MAIL_JOB_STAGE_OUT", 1 << 8},
    {"TIME_LIMIT", "MAIL_JOB_TIME100", 1 << 4},
    {"TIME_LIMIT_90", "MAIL_JOB_TIME90", 1 << 5},
    {"TIME_LIMIT_80", "MAIL_JOB_TIME80", 1 << 6},
    {"TIME_LIMIT_50", "MAIL_JOB_TIME50", 1 << 7},
    {"ARRAY_TASKS", "MAIL_ARRAY_TASKS", 1 << 9},
    {0},
};

static void get_mail_type(struct field_use use)
{
    unsigned bits = 0;
    for (const struct mail_bit *row = job_mail_bits; row->type; row++)
        bits |= list_contains(use.spec->mail_types, row->type) ? row->bit : 0;
    lua_pushinteger(use.lua, bits);
}

static void set_mail_type(struct field_use use)
{
    uint64_t bits = means_unset(use) ? 0 : check_count(use, UINT16_MAX);
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (const struct mail_bit *row = job_mail_bits; row->type; row++)
        if (bits & row->bit)
            g_ptr_array_add(types, (void *)row->type);
    store_text(use, arena_adopt(pool_of(use), list_join(types)));
}

static void get_flags(struct field_use use)
{
    lua_Integer choice = use.spec->kill_on_invalid_dependency ? KILL_INV_DEP : NO_KILL_INV_DEP;
    lua_pushinteger(use.lua, use.spec->has_kill_on_invalid_dependency ? choice : 0);
}

static void set_flags(struct field_use use)
{
    uint64_t bits = check_count(use, MAX_AMOUNT);
    if (bits > (KILL_INV_DEP | NO_KILL_INV_DEP))
        refuse_value(use);
    store(use, bits != 0, bits & KILL_INV_DEP);
}

static void get_node_cpus(struct field_use use)
{
    lua_pushinteger(use.lua, PB_GET(use.spec, min_cpus_per_node, PB_GET(use.spec, cpus_per_task, NO_VAL16)));
}

uint64_t job_plain_cpus(const JobSpec *spec)
{
    uint64_t tasks = PB_GET(spec, tasks, (uint64_t)MAX(spec->min_nodes, 1) * MAX(spec->tasks_per_node, 1));
    return MIN(tasks, UINT32_MAX) * MAX(spec->cpus_per_task, 1);
}

static void get_total_cpus(struct field_use use)
{
    const struct call *call = call_of(use.lua);
    bool is_request = use.spec == call->spec;
    if (is_request && call->min_cpus)
        lua_pushinteger(use.lua, call->min_cpus);
    else
        lua_pushinteger(use.lua, is_request && call->job_case->job ? NO_VAL : (lua_Integer)job_plain_cpus(use.spec));
}

static void set_total_cpus(struct field_use use)
{
    call_of(use.lua)->min_cpus = means_unset(use) ? 0 : check_count(use, UINT32_MAX);
}

static void get_nil(struct field_use use)
{
    lua_pushnil(use.lua);
}

static void get_unset(struct field_use use)
{
    lua_pushinteger(use.lua, use.field->unset);
}

static void set_lacking_text(struct field_use use)
{
    const char *text = check_text(use);
    if (text && *text)
        refuse_value(use);
}

static void set_lacking_number(struct field_use use)
{
    if (!means_unset(use) && check_count(use, MAX_AMOUNT) != 0)
        refuse_value(use);
}

const struct job_value job_text = {get_stored, set_text};
const struct job_value job_number = {get_number, set_number};
const struct job_value job_gres = {get_gres, set_gres};
const struct job_value job_per_gpu = {get_per_gpu, set_per_gpu};
const struct job_value job_offset = {get_offset, set_offset};
const struct job_value job_priority = {get_priority, set_priority};
const struct job_value job_memory = {get_stored, set_memory};
const struct job_value job_either_memory = {get_either_memory, set_either_memory};
const struct job_value job_sharing = {get_sharing, set_sharing};
const struct job_value job_mail_type = {get_mail_type, set_mail_type};
const struct job_value job_flags = {get_flags, set_flags};
const struct job_value job_node_cpus = {get_node_cpus, set_number};
const struct job_value job_total_cpus = {get_total_cpus, set_total_cpus};
const struct job_value job_lacking_text = {get_nil, set_lacking_text};
const struct job_value job_lacking_number = {get_unset, set_lacking_number};
