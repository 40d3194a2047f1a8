#include "noded/io/redirect.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <unistd.h>

#include "common/job/pattern.h"
#include "noded/io/console.h"
#include "noded/io/output_file.h"
#include "noded/spool/descriptor.h"

static const Route *route_of(const struct step *step, int number)
{
    static const Route to_srun = ROUTE__INIT;
    const Route *routes[STANDARD_STREAMS] = {step->task_setup->input, step->task_setup->output,
                                             step->task_setup->error};
    return routes[number] ? routes[number] : &to_srun;
}

/* A number that is no task's rank names a file of srun's. */
static bool includes(const Route *route, const struct task *task)
{
    const bool names_task = route->has_only_rank && route->only_rank < task->step->total_tasks;
    return !route->nowhere && (!names_task || route->only_rank == task->rank);
}

static bool must_truncate(const struct step *step)
{
    return !(step->view ? step->task_setup->append : PB_GET(step->job->spec, append, step->settings->append));
}

static bool create_output(const struct task *task, int number, GError **err)
{
    if (!task->files[number])
        return true;
    g_auto(descriptor) file = output_file_open(task->files[number], must_truncate(task->step), err);
    return file >= 0;
}

static bool create_outputs(void *context, GError **err)
{
    const struct step *step = context;
    step_adopt_umask(step);
    for (const struct task *task = step->tasks; task < step->tasks + step->task_count; task++)
        if (!create_output(task, STDOUT_FILENO, err) || !create_output(task, STDERR_FILENO, err))
            return false;
    return true;
}

bool redirect_plan(struct step *step, GError **err)
{
    static char *(*const job_files[STANDARD_STREAMS])(const JobView *) = {pattern_job_input, pattern_job_output,
                                                                          pattern_job_error};
    bool writes_files = false;
    for (struct task *task = step->tasks; task < step->tasks + step->task_count; task++) {
        for (int number = 0; number < STANDARD_STREAMS; number++) {
            const Route *route = route_of(step, number);
            if (step_is_batch(step)) {
                task->files[number] = arena_adopt(step->pool, job_files[number](step->job));
            } else if (route->file && includes(route, task)) {
                task->files[number] = step_path(step, route->file, task->rank);
                writes_files |= number != STDIN_FILENO;
            }
        }
    }
    struct child_spec spec = {
        .kind = CHILD_BESIDE_JOB, .body = create_outputs, .context = step, .ending = CHILD_ENDS_WITH_STEP};
    return !writes_files || child_run(step, &spec, step->settings->script_timeout, err);
}

/* The user owns it, or the task could not open it again as /dev/stdout. */
static bool give_pipe(struct task *task, int number, descriptor *own_end, GError **err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0 || fchown(ends[0], task->step->user->uid, -1) < 0) {
        bool has_too_many_tasks = errno == EMFILE;
        error_set_errno(err, "could not make a pipe for task %u", task->rank);
        return has_too_many_tasks ? false : step_blame_node(task->step, (*err)->message);
    }
    task->descriptors[number] = ends[number != STDIN_FILENO];
    *own_end = ends[number == STDIN_FILENO];
    return true;
}

static bool connect_stream(struct task *task, int number, GError **err)
{
    const struct step *step = task->step;
    const char *file = task->files[number];
    descriptor own_end = -1;
    if (file && number != STDIN_FILENO && step->task_setup->label) {
        task->files[number] = NULL;
        return give_pipe(task, number, &own_end, err) && output_file_copy_labelled(task, own_end, file, err);
    }
    if (file || !includes(route_of(step, number), task))
        return true;
    if (!give_pipe(task, number, &own_end, err))
        return false;
    console_connect(task, number, own_end);
    return true;
}

static bool give_terminal(struct task *task, GError **err)
{
    const WindowSize *window = task->step->task_setup->terminal;
    struct winsize size = {.ws_row = window->rows, .ws_col = window->columns};
    int master = -1;
    int terminal = -1;
    if (openpty(&master, &terminal, NULL, NULL, &size) < 0 || fchown(terminal, task->step->user->uid, -1) < 0)
        return error_set_errno(err, "could not make a terminal");
    task->has_terminal = true;
    task->descriptors[STDIN_FILENO] = terminal;
    task->descriptors[STDOUT_FILENO] = dup(terminal);
    task->descriptors[STDERR_FILENO] = dup(terminal);
    console_connect(task, STDIN_FILENO, dup(master));
    console_connect(task, STDOUT_FILENO, master);
    return true;
}

bool redirect_connect(struct task *task, GError **err)
{
    if (task->step->task_setup->terminal)
        return task->rank != 0 || give_terminal(task, err);
    for (int number = 0; number < STANDARD_STREAMS; number++)
        if (!connect_stream(task, number, err))
            return false;
    return true;
}

static descriptor open_file(const struct task *task, int number, GError **err)
{
    const char *path = task->files[number];
    if (number == STDOUT_FILENO && g_strcmp0(path, task->files[STDERR_FILENO]) == 0)
        return dup(STDERR_FILENO);
    if (number != STDIN_FILENO)
        return output_file_open(path, step_is_batch(task->step) && must_truncate(task->step), err);
    descriptor file = open(path, O_RDONLY | O_NOCTTY);
    if (file < 0)
        error_set_errno(err, "cannot open %s for input", path);
    return file;
}

bool redirect_open_files(const struct task *task, GError **err)
{
    if (task->has_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
        return error_set_errno(err, "could not take the terminal");
    for (int number = STDERR_FILENO; number >= STDIN_FILENO; number--) {
        g_auto(descriptor) file = task->files[number] ? open_file(task, number, err) : -1;
        if (*err)
            return false;
        if (file >= 0)
            dup2(file, number);
    }
    return true;
}
