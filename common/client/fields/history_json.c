#include "common/client/fields/history_json.h"

#include "common/client/fields/step_usage.h"
#include "common/client/table/json.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/policy/tres.h"

#define NUMBER(value) json_integer((json_int_t)(value))
#define OPTIONAL(message, field) ((message)->has_##field ? NUMBER((message)->field) : json_null())

/* Keys and values alternate. It takes the values. */
#define OBJECT(...) object_of((const void *[]){__VA_ARGS__, NULL})

static json_t *object_of(const void *const *items)
{
    json_t *object = json_object();

    for (; *items; items += 2)
        json_object_set_new(object, items[0], (json_t *)items[1]);
    return object;
}

static json_t *resource(const char *name, uint64_t count)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 2);

    return OBJECT("type", json_text(parts[0]), "name", json_text(parts[0] ? parts[1] : NULL), "count", NUMBER(count));
}

static json_t *resources(struct tres_list list)
{
    json_t *array = json_array();

    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, resource(list.items[i]->name, list.items[i]->count));
    return array;
}

static json_t *fine_time(uint64_t microseconds)
{
    return OBJECT("seconds", NUMBER(microseconds / G_USEC_PER_SEC), "microseconds",
                  NUMBER(microseconds % G_USEC_PER_SEC));
}

static json_t *times(const struct history_row *row)
{
    const JobView *view = &row->view;

    return OBJECT("elapsed", NUMBER(view->elapsed), "submission", NUMBER(view->submit_time), "eligible",
                  NUMBER(view->eligible_time), "start", NUMBER(PB_GET(view, start_time, 0)), "end",
                  NUMBER(PB_GET(view, end_time, 0)), "suspended", NUMBER(view->suspended_seconds), "limit",
                  view->spec->time_limit == UNLIMITED ? json_null() : OPTIONAL(view->spec, time_limit), "user",
                  fine_time(row->user_microseconds), "system", fine_time(row->system_microseconds), "total",
                  fine_time(row->user_microseconds + row->system_microseconds));
}

static json_t *exit_code(uint32_t code, uint32_t signal)
{
    if (signal)
        return OBJECT("status", json_text("SIGNALED"), "return_code", json_null(), "signal",
                      OBJECT("signal_id", NUMBER(signal), "name", json_text(g_strsignal((int)signal))));
    return OBJECT("status", json_text(code ? "ERROR" : "SUCCESS"), "return_code", NUMBER(code));
}

/* CPU time is in milliseconds here. */
static json_t *measures(const StepView *step, bool is_output)
{
    static const char *const statistics[] = {"max", "min", "average", "total"};
    json_t *object = json_object();

    for (size_t i = 0; i < G_N_ELEMENTS(statistics); i++) {
        json_t *list = json_array();

        for (enum measure_kind kind = 0; kind < MEASURE_KINDS; kind++) {
            const Measure *measure = measure_of(step, kind);

            if (!measure || measure_is_output(kind) != is_output)
                continue;
            const uint64_t values[] = {measure->max, measure->min, measure->total / MAX(step->task_count, 1),
                                       measure->total};
            json_array_append_new(list, resource(measure_resource(kind), values[i] / (kind == MEASURE_CPU ? 1000 : 1)));
        }
        json_object_set_new(object, statistics[i], list);
    }
    return object;
}

static json_t *step_object(const struct history_row *row)
{
    const JobView *view = &row->view;
    const StepView *step = row->step;
    g_autoptr(arena) pool = arena_new();
    json_t *id = step->id < SPECIAL_STEP__BATCH ? NUMBER(step->id) : json_text(job_ref_step_name(step->id, pool));

    return OBJECT("step", OBJECT("job_id", NUMBER(view->id), "id", id, "name", json_text(step->name)), "state",
                  json_text(job_state_name(view->state)), "exit_code", exit_code(view->exit_code, view->exit_signal),
                  "time", times(row), "nodes",
                  OBJECT("count", NUMBER(view->node_count), "range", json_text(view->nodes)), "tasks",
                  OBJECT("count", NUMBER(view->task_count)), "tres",
                  OBJECT("allocated", resources(TRES_LIST(view, allocated)), "requested", measures(step, false),
                         "consumed", measures(step, true)));
}

static json_t *array_object(const ArrayView *array)
{
    array = array ? array : &(const ArrayView)ARRAY_VIEW__INIT;
    json_t *limits = OBJECT("max", OBJECT("running", OBJECT("tasks", NUMBER(array->throttle))));

    return OBJECT("job_id", NUMBER(array->id), "task_id", OPTIONAL(array, task), "task", json_text(array->pending),
                  "limits", limits);
}

static json_t *job_object(const struct history_row *row)
{
    const JobView *job = &row->view;
    const JobSpec *spec = job->spec;
    struct tres_list requested = TRES_LIST(job, requested);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"job_id", NUMBER(job->id)},
        {"name", json_text(spec->name)},
        {"cluster", json_text(job->cluster)},
        {"user", json_text(job->user)},
        {"group", json_text(job->group)},
        {"account", json_text(spec->account)},
        {"association",
         OBJECT("account", json_text(spec->account), "cluster", json_text(job->cluster), "user", json_text(job->user))},
        {"partition", json_text(job->partition)},
        {"qos", json_text(spec->qos)},
        {"wckey", OBJECT("wckey", json_text(spec->wckey ? spec->wckey : ""))},
        {"reservation", OBJECT("name", json_text(spec->reservation))},
        {"priority", NUMBER(job->priority)},
        {"state", OBJECT("current", json_text(job_state_name(job->state)), "reason", json_text(job->reason))},
        {"exit_code", exit_code(job->exit_code, job->exit_signal)},
        {"derived_exit_code", exit_code(job->derived_exit_code, job->derived_exit_signal)},
        {"time", times(row)},
        {"array", array_object(job->array)},
        {"het",
         OBJECT("job_id", NUMBER(job->het_id), "job_offset", job->has_het_id ? NUMBER(job->component) : json_null())},
        {"nodes", json_text(job->nodes ? job->nodes : "None assigned")},
        {"allocation_nodes", NUMBER(job->nodes ? job->node_count : 0)},
        {"required",
         OBJECT("CPUs", NUMBER(tres_count(requested, "cpu")), "memory", NUMBER(tres_count(requested, "mem")))},
        {"tres", OBJECT("allocated", resources(TRES_LIST(job, allocated)), "requested", resources(requested))},
        {"constraints", json_text(spec->features ? spec->features : "")},
        {"comment", OBJECT("job", json_text(spec->comment), "administrator", json_text(spec->admin_comment), "system",
                           json_text(job->system_comment))},
        {"working_directory", json_text(spec->work_dir)},
    };
    json_t *object = json_object();

    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

json_t *history_row_json(const struct history_row *row)
{
    return row->step ? step_object(row) : job_object(row);
}
