/* job_desc and job_rec. A new field is a new row. */
#include <string.h>

#include "cluster/base/slurm_constants.h"
#include "cluster/lua/job_values.h"

/* Opens the getter of a read-only type. */
#define FACT(name) \
    static void get_##name(struct field_use use); \
    static const struct job_value name = {get_##name}; \
    static void get_##name(struct field_use use)

static void push_member(struct field_use use, const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    const ProtobufCFieldDescriptor *member = protobuf_c_message_descriptor_get_field_by_name(type, use.field->member);
    if (member->type == PROTOBUF_C_TYPE_STRING || pb_is_set(message, member))
        values_push_field(use.lua, message, member);
    else
        lua_pushinteger(use.lua, use.field->unset);
}

FACT(of_spec)
{
    push_member(use, use.spec);
}

FACT(of_caller)
{
    push_member(use, call_of(use.lua)->question->caller);
}

FACT(of_question)
{
    push_member(use, call_of(use.lua)->question);
}

FACT(of_case)
{
    push_member(use, call_of(use.lua)->job_case);
}

FACT(of_job)
{
    const struct call *call = call_of(use.lua);
    if (call->job_case->job)
        push_member(use, call->job_case->job);
    else
        lua_pushinteger(use.lua, use.field->unset);
}

FACT(of_array)
{
    const struct call *call = call_of(use.lua);
    if (call->job_case->job->array)
        push_member(use, call->job_case->job->array);
    else
        lua_pushinteger(use.lua, use.field->unset);
}

/* An offer comes without its script, but must not pass for an interactive job. */
FACT(script)
{
    const struct call *call = call_of(use.lua);
    const Payload *payload = call->question->payload;
    if (payload)
        lua_pushlstring(use.lua, (const char *)payload->script.data, payload->script.len);
    else
        lua_pushstring(use.lua, call->job_case->is_batch ? "#!/bin/sh\n" : NULL);
}

FACT(environment)
{
    environment_push(use.lua);
}

static size_t count_arguments(const struct call *call)
{
    return call->question->payload ? call->question->payload->n_arguments : 0;
}

FACT(argument_count)
{
    lua_pushinteger(use.lua, use.spec->command ? (lua_Integer)count_arguments(call_of(use.lua)) + 1 : 0);
}

/* From 0. The spec has them joined to the command. */
FACT(arguments)
{
    const struct call *call = call_of(use.lua);
    if (!use.spec->command) {
        lua_pushnil(use.lua);
        return;
    }
    size_t length = strlen(use.spec->command);
    lua_newtable(use.lua);
    for (size_t i = 0; i < count_arguments(call); i++) {
        length -= MIN(length, strlen(lua_pushstring(use.lua, call->question->payload->arguments[i])) + 1);
        lua_seti(use.lua, -2, (lua_Integer)i + 1);
    }
    lua_pushlstring(use.lua, use.spec->command, length);
    lua_seti(use.lua, -2, 0);
}

FACT(never)
{
    lua_pushboolean(use.lua, false);
}

static const struct job_field request_fields[] = {
    {"account", &job_text, "account"},
    {"admin_comment", &job_text, "admin_comment"},
    {"array_inx", &job_text, "array", .of_origin = true},
    {"burst_buffer", &job_text, "burst_buffer", .of_origin = true},
    {"clusters", &job_text, "clusters", .of_origin = true},
    {"comment", &job_text, "comment"},
    {"dependency", &job_text, "dependency", .of_origin = true},
    {"exc_nodes", &job_text, "excluded_nodes"},
    {"features", &job_text, "features"},
    {"licenses", &job_text, "licenses"},
    {"mail_user", &job_text, "mail_user"},
    {"name", &job_text, "name"},
    {"partition", &job_text, "partition"},
    {"qos", &job_text, "qos"},
    {"req_nodes", &job_text, "required_nodes"},
    {"reservation", &job_text, "reservation"},
    {"std_err", &job_text, "error"},
    {"std_in", &job_text, "input"},
    {"std_out", &job_text, "output"},
    {"wckey", &job_text, "wckey"},
    {"work_dir", &job_text, "work_dir"},

    {"begin_time", &job_number, "begin_time", 0},
    {"contiguous", &job_number, "contiguous", 0},
    {"cores_per_socket", &job_number, "min_cores_per_socket", NO_VAL16},
    {"cpus_per_task", &job_number, "cpus_per_task", NO_VAL16},
    {"deadline", &job_number, "deadline", 0},
    {"max_nodes", &job_number, "max_nodes", NO_VAL},
    {"min_nodes", &job_number, "min_nodes", NO_VAL},
    {"ntasks_per_core", &job_number, "tasks_per_core", NO_VAL16},
    {"ntasks_per_gpu", &job_number, "tasks_per_gpu", NO_VAL16},
    {"ntasks_per_node", &job_number, "tasks_per_node", NO_VAL16},
    {"ntasks_per_socket", &job_number, "tasks_per_socket", NO_VAL16},
    {"ntasks_per_tres", &job_number, "tasks_per_gpu", NO_VAL16},
    {"num_tasks", &job_number, "tasks", NO_VAL},
    {"pn_min_tmp_disk", &job_number, "tmp_disk", NO_VAL},
    {"req_switch", &job_number, "switches", NO_VAL},
    {"requeue", &job_number, "requeue", NO_VAL16},
    {"sockets_per_node", &job_number, "min_sockets", NO_VAL16},
    {"threads_per_core", &job_number, "threads_per_core", NO_VAL16},
    {"time_limit", &job_number, "time_limit", NO_VAL},
    {"time_min", &job_number, "time_min", NO_VAL},
    {"wait4switch", &job_number, "switch_wait", NO_VAL},

    {"gres", &job_gres, "gres_per_node"},
    {"tres_per_node", &job_gres, "gres_per_node"},
    {"tres_per_job", &job_gres, "gres_per_job"},
    {"tres_per_task", &job_gres, "gres_per_task"},
    {"cpus_per_tres", &job_per_gpu, "cpus_per_gpu"},
    {"mem_per_tres", &job_per_gpu, "mem_per_gpu"},
    {"min_mem_per_cpu", &job_memory, "mem_per_cpu"},
    {"min_mem_per_node", &job_memory, "mem_per_node"},
    {"pn_min_memory", &job_either_memory, "mem_per_node"},
    {"pn_min_cpus", &job_node_cpus, "min_cpus_per_node", NO_VAL16},
    {"min_cpus", &job_total_cpus},
    {"nice", &job_offset, "nice"},
    {"site_factor", &job_offset, "site_factor"},
    {"priority", &job_priority, "priority", NO_VAL},
    {"shared", &job_sharing, "sharing", NO_VAL16},
    {"oversubscribe", &job_sharing, "sharing", NO_VAL16},
    {"mail_type", &job_mail_type, "mail_types", NO_VAL16},
    {"bitflags", &job_flags, "kill_on_invalid_dependency"},

    {"alloc_node", &of_case, "host"},
    {"user_id", &of_caller, "uid"},
    {"user_name", &of_caller, "user"},
    {"group_id", &of_caller, "gid"},
    {"default_account", &of_question, "default_account"},
    {"default_qos", &of_case, "default_qos"},
    {"het_job_offset", &of_case, "component", NO_VAL},
    {"pack_job_offset", &of_case, "component", NO_VAL},
    {"immediate", &of_case, "immediate", 0},
    {"job_id", &of_job, "id", NO_VAL},
    {"script", &script},
    {"environment", &environment},
    {"argc", &argument_count},
    {"argv", &arguments},
    {"cron_job", &never},

    {"acctg_freq", &job_lacking_text},
    {"batch_features", &job_lacking_text},
    {"container", &job_lacking_text},
    {"extra", &job_lacking_text},
    {"network", &job_lacking_text},
    {"prefer", &job_lacking_text},
    {"spank_job_env", &job_lacking_text},
    {"tres_bind", &job_lacking_text},
    {"tres_freq", &job_lacking_text},
    {"tres_per_socket", &job_lacking_text},
    {"boards_per_node", &job_lacking_number, NULL, 0},
    {"core_spec", &job_lacking_number, NULL, NO_VAL16},
    {"cpu_freq_gov", &job_lacking_number, NULL, NO_VAL},
    {"cpu_freq_max", &job_lacking_number, NULL, NO_VAL},
    {"cpu_freq_min", &job_lacking_number, NULL, NO_VAL},
    {"delay_boot", &job_lacking_number, NULL, NO_VAL},
    {"end_time", &job_lacking_number, NULL, 0},
    {"max_cpus", &job_lacking_number, NULL, NO_VAL},
    {"ntasks_per_board", &job_lacking_number, NULL, 0},
    {"power_flags", &job_lacking_number, NULL, 0},
    {"reboot", &job_lacking_number, NULL, NO_VAL16},
    {"spank_job_env_size", &job_lacking_number, NULL, 0},
    {0},
};

/* job_rec has these, and then those of the request. */
static const struct job_field record_fields[] = {
    {"job_state", &of_job, "state"},
    {"user_id", &of_job, "uid"},
    {"user_name", &of_job, "user"},
    {"group_id", &of_job, "gid"},
    {"partition", &of_job, "partition"},
    {"nodes", &of_job, "nodes"},
    {"priority", &of_job, "priority"},
    {"submit_time", &of_job, "submit_time"},
    {"start_time", &of_job, "start_time"},
    {"end_time", &of_job, "end_time"},
    {"restart_cnt", &of_job, "run"},
    {"total_cpus", &of_job, "cpu_count"},
    {"total_nodes", &of_job, "node_count"},
    {"het_job_id", &of_job, "het_id"},
    {"resv_name", &of_spec, "reservation"},
    {"array_job_id", &of_array, "id"},
    {"array_task_id", &of_array, "task", NO_VAL},
    {"array_task_cnt", &of_array, "count"},
    {0},
};

static const struct job_field *find(const struct job_field *fields, const char *name)
{
    while (fields->name && !g_str_equal(fields->name, name))
        fields++;
    return fields->name ? fields : NULL;
}

static const struct job_field *require(lua_State *lua, const char *table)
{
    const char *name = luaL_checkstring(lua, 2);
    const struct job_field *field = find(request_fields, name);
    if (!field)
        luaL_error(lua, "%s.%s is not supported", table, name);
    return field;
}

static int get_request_field(lua_State *lua)
{
    const struct job_field *field = require(lua, "job_desc");
    field->type->get((struct field_use){lua, field, call_of(lua)->spec});
    return 1;
}

static int set_request_field(lua_State *lua)
{
    const struct call *call = call_of(lua);
    const struct job_field *field = require(lua, "job_desc");
    if (!field->type->set)
        return luaL_error(lua, "job_desc.%s cannot be changed", field->name);
    field->type->get((struct field_use){lua, field, call->spec});
    if (lua_rawequal(lua, 3, -1))
        return 0;
    if (field->of_origin && call->job_case->is_offer)
        return luaL_error(lua, "job_desc.%s can be changed only at the job's origin", field->name);
    lua_settop(lua, 3);
    field->type->set((struct field_use){lua, field, call->spec});
    return 0;
}

void job_fields_push_request(lua_State *lua)
{
    values_push_proxy(lua, get_request_field, set_request_field);
}

static int get_record_field(lua_State *lua)
{
    const JobView *job = call_of(lua)->job_case->job;
    if (!job)
        return luaL_error(lua, "job_rec has been kept from an earlier call");
    const struct job_field *field = find(record_fields, luaL_checkstring(lua, 2));
    field = field ? field : require(lua, "job_rec");
    field->type->get((struct field_use){lua, field, job->spec});
    return 1;
}

static int set_record_field(lua_State *lua)
{
    return luaL_error(lua, "job_rec.%s cannot be changed: set it in job_desc", luaL_checkstring(lua, 2));
}

void job_fields_push_record(lua_State *lua)
{
    values_push_proxy(lua, get_record_field, set_record_field);
}

void job_fields_finish(lua_State *lua)
{
    const struct call *call = call_of(lua);
    JobSpec *spec = call->spec;
    uint32_t each = MAX(spec->cpus_per_task, 1);
    if (call->min_cpus > job_plain_cpus(spec) && (spec->has_tasks || spec->has_tasks_per_node || call->job_case->job))
        luaL_error(lua, "job_desc.min_cpus is more than the job's tasks have: set num_tasks or cpus_per_task");
    if (call->min_cpus > job_plain_cpus(spec))
        PB_SET(spec, tasks, (call->min_cpus - 1) / each + 1);
    if (call->job_case->is_offer && spec->has_priority && spec->priority == 0)
        luaL_error(lua, "it holds the job, which only the job's origin can do");
}
