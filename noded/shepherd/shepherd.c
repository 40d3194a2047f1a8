#include "noded/shepherd/shepherd.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/daemon/log.h"
#include "common/job/outline.h"
#include "noded/io/console.h"
#include "noded/job/extern_step.h"
#include "noded/service/service.h"
#include "noded/shepherd/control.h"
#include "noded/shepherd/sbcast.h"
#include "noded/shepherd/tasks.h"
#include "noded/spool/descriptor.h"
#include "noded/step/early_signals.h"
#include "noded/step/events.h"
#include "noded/step/processes.h"

enum {
    SYNC_DELAY_MS = 50
};

static bool init_step(struct step *step, const struct shepherd_start *start, GError **err)
{
    g_auto(descriptor) file = start->launch;
    g_autoptr(GBytes) packed = descriptor_map(file, err);
    *step = (struct step){.machine = start->machine,
                          .settings = &start->machine->conf->launch,
                          .spool = start->spool,
                          .user = start->user,
                          .pool = arena_new(),
                          .orders = start->orders,
                          .signals = start->signals,
                          .children = g_ptr_array_new(),
                          .services = g_ptr_array_new()};
    Launch *launch = packed ? pb_unpack_lenient(step->pool, &launch__descriptor, pb_bytes(packed), err) : NULL;
    if (!launch || !outline_unfold(launch, step->pool, err))
        return false;
    step->launch = launch;
    step->key = step->launch->key;
    step->name = arena_adopt(step->pool, spool_name(step->key));
    step->result = PB_NEW(step->pool, step_result);
    step->result->key = step->launch->key;
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_set_errno(err, "cannot adopt a step's orphans");
    if (!events_open(step, err))
        return false;
    run_time_start(step);
    early_signals_open(step);
    control_start(step);
    return true;
}

static bool contain(struct step *step, GError **err)
{
    const struct machine *machine = step->machine;
    if (!(step->group = cgroup_name(machine->cgroups, step->spool, step->key)))
        return true;
    g_autofree char *cpus = machine->topology ? topology_cpu_list(machine->topology, step->node, step->share) : NULL;
    g_autoptr(GPtrArray) denied = devices_withheld(machine->devices, step->node, step->share);
    return cgroup_create(step->group,
                         &(struct cgroup_limits){step->job_share->memory, step->share->memory, cpus, denied}, err);
}

static bool prepare_node(struct step *step, descriptor *result_file, GError **err)
{
    return ((*result_file = spool_commit(step->spool, step->name, err)) >= 0 && contain(step, err)) ||
           step_blame_node(step, (*err)->message);
}

/* Only the controller can tell whether it is this node or all of them that do not know a user. */
static bool check_user(struct step *step, GError **err)
{
    if (identity_check(step->user, err))
        return true;
    if (error_code(*err) == ERR__NOT_FOUND)
        PB_SET(step->result, unknown_user, true);
    return error_code(*err) == ERR__SYSTEM ? step_blame_node(step, (*err)->message) : false;
}

static bool run_tasks(struct step *step, GError **err)
{
    const bool has_run = services_start(step, err) && tasks_run(step, err);
    if (extern_step_has_cleanup(step))
        PB_SET(step->result, save_is_due, true);
    return has_run;
}

static bool run(struct step *step, descriptor *result_file, GError **err)
{
    if (!step_describe(step, err))
        return error_code(*err) == ERR__INVALID_NODE ? step_blame_node(step, (*err)->message) : false;
    console_open(step, (struct console_listener){services_receive, services_resume, services_stop});
    if (step->launch->refusal)
        return error_set(err, ERR__INCOMPATIBLE, "%s", step->launch->refusal);
    if (!prepare_node(step, result_file, err) || !check_user(step, err))
        return false;
    if (step_is_extern(step))
        extern_step_run(step);
    else if (extern_step_await_prolog(step))
        return run_tasks(step, err);
    return true;
}

static void release(struct step *step)
{
    services_stop(step);
    processes_kill_all(step);
    if (cgroup_ran_out_of_memory(step->group))
        PB_SET(step->result, out_of_memory, true);
    cgroup_remove(step->group);
    run_time_stop_recording(step);
    spool_remove_files(step->spool, step->name);
}

/* noded reads the result as soon as the FIFO is let go. Usually the controller then commits it and has the file
 * removed within moments, and there is nothing left to sync. */
static void save_result(const struct step *step, descriptor result_file)
{
    ProtobufCBinaryData packed = pb_pack_in(step->pool, step->result);
    bool written = descriptor_write(result_file, packed.data, packed.len);
    struct stat status;
    close(step->orders);
    if (!step->is_shutting_down)
        g_usleep(SYNC_DELAY_MS * G_TIME_SPAN_MILLISECOND);
    if (!written || fstat(result_file, &status) < 0 || (status.st_nlink > 0 && fdatasync(result_file) < 0))
        log_error("step %s: could not save the result: %s", step->name, g_strerror(errno));
}

static void report_times(struct step *step)
{
    PB_SET(step->result, elapsed_ms, run_time_elapsed_ms(step));
    PB_SET(step->result, ran_ms, run_time_charged_ms(step));
    PB_SET(step->result, interrupted, step_must_end(step));
}

static void shepherd_step(struct step *step)
{
    g_autoptr(GError) err = NULL;
    descriptor result_file = -1;
    if (!run(step, &result_file, &err)) {
        step->result->launch_error = arena_strdup(step->pool, err->message);
        PB_SET(step->result, exit_code, EXIT_FAILURE);
    }
    release(step);
    step->result->usage = usage_summarise(step, step->pool);
    console_close(step, err ? err->message : NULL);
    if (!step->launch->is_recovery)
        report_times(step);
    if (result_file >= 0 || (result_file = spool_commit(step->spool, step->name, NULL)) >= 0)
        save_result(step, result_file);
}

void shepherd_run(const struct shepherd_start *start)
{
    struct step step;
    g_autoptr(GError) err = NULL;
    if (init_step(&step, start, &err)) {
        if (start->orders >= 0)
            shepherd_step(&step);
        else if (step_describe(&step, &err))
            sbcast_run(&step);
    }
    if (err)
        log_error("a shepherd could not start: %s", err->message);
}
