#include "noded/step/usage.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "noded/machine/process_tree.h"
#include "noded/spool/descriptor.h"
#include "noded/step/step.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_MAJOR_FAULTS = 12,
    STAT_CHILD_MAJOR_FAULTS = 13,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_CHILD_USER = 16,
    STAT_CHILD_SYSTEM = 17,
    STAT_VIRTUAL = 23,
    STAT_RESIDENT = 24,
};

struct proc_text {
    char text[1024];
};

/* Empty if the process has gone. */
static struct proc_text read_proc(pid_t pid, const char *name)
{
    struct proc_text file = {0};
    g_snprintf(file.text, sizeof file.text, "/proc/%d/%s", pid, name);
    g_auto(descriptor) source = open(file.text, O_RDONLY | O_CLOEXEC);
    ssize_t size = source < 0 ? 0 : read(source, file.text, sizeof file.text - 1);
    file.text[MAX(size, 0)] = '\0';
    return file;
}

static uint64_t number_after(const struct proc_text *file, const char *heading)
{
    const char *found = strstr(file->text, heading);
    return found ? g_ascii_strtoull(found + strlen(heading), NULL, 10) : 0;
}

static uint64_t microseconds(struct timeval time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_usec;
}

/* Only root may read a dead process's I/O counts, but reaping adds them to the parent's own. */
int usage_reap(pid_t child, struct usage *usage)
{
    struct rusage used = {0};
    int status = 0;
    struct proc_text before = read_proc(getpid(), "io");
    wait4(child, &status, 0, &used);
    struct proc_text after = read_proc(getpid(), "io");
    usage->user_microseconds += microseconds(used.ru_utime);
    usage->system_microseconds += microseconds(used.ru_stime);
    usage->cpu_microseconds = usage->user_microseconds + usage->system_microseconds;
    usage->resident_bytes = MAX(usage->resident_bytes, (uint64_t)used.ru_maxrss * 1024);
    usage->virtual_bytes = MAX(usage->virtual_bytes, usage->resident_bytes);
    usage->major_faults += used.ru_majflt;
    usage->read_bytes += number_after(&after, "rchar:") - number_after(&before, "rchar:") - strlen(before.text);
    usage->written_bytes += number_after(&after, "wchar:") - number_after(&before, "wchar:");
    return status;
}

static void add_process(struct usage *sum, pid_t pid)
{
    struct proc_text stat = read_proc(pid, "stat");
    struct proc_text io = read_proc(pid, "io");
    uint64_t fields[STAT_RESIDENT + 1] = {0};
    char *at = strrchr(stat.text, ')');
    if (!at)
        return;
    at += strlen(") S");
    for (int i = STAT_STATE + 1; i <= STAT_RESIDENT; i++)
        fields[i] = g_ascii_strtoull(at, &at, 10);
    uint64_t tick = G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    sum->user_microseconds += (fields[STAT_USER] + fields[STAT_CHILD_USER]) * tick;
    sum->system_microseconds += (fields[STAT_SYSTEM] + fields[STAT_CHILD_SYSTEM]) * tick;
    sum->cpu_microseconds = sum->user_microseconds + sum->system_microseconds;
    sum->resident_bytes += fields[STAT_RESIDENT] * sysconf(_SC_PAGESIZE);
    sum->virtual_bytes += fields[STAT_VIRTUAL];
    sum->major_faults += fields[STAT_MAJOR_FAULTS] + fields[STAT_CHILD_MAJOR_FAULTS];
    sum->read_bytes += number_after(&io, "rchar:");
    sum->written_bytes += number_after(&io, "wchar:");
}

/* Only the peaks are kept: the counts will come again, exactly, when the task is reaped. */
static struct usage sample(struct task *task)
{
    if (task->process.pid == 0)
        return task->usage;
    struct usage now = {0};
    g_autoptr(GArray) processes = process_tree_new();
    g_array_append_val(processes, task->process.pid);
    process_tree_add_descendants(processes);
    for (guint i = 0; i < processes->len; i++)
        add_process(&now, g_array_index(processes, pid_t, i));
    now.resident_bytes = task->usage.resident_bytes = MAX(task->usage.resident_bytes, now.resident_bytes);
    now.virtual_bytes = task->usage.virtual_bytes = MAX(task->usage.virtual_bytes, now.virtual_bytes);
    return now;
}

static void on_sample_due(uv_timer_t *timer)
{
    const struct step *step = timer->loop->data;
    for (size_t i = 0; i < step->task_count; i++)
        sample(&step->tasks[i]);
}

void usage_keep_sampling(struct step *step)
{
    uint64_t period = step->settings->sample_period * UINT64_C(1000);
    uv_timer_t *timer = ARENA_NEW(step->pool, uv_timer_t, 1);
    uv_timer_init(step->loop, timer);
    if (period > 0)
        uv_timer_start(timer, on_sample_due, period, period);
}

static void measure(Measure **summary, uint64_t value, const char *node, uint32_t rank, arena *pool)
{
    Measure *all = *summary = *summary ? *summary : PB_NEW(pool, measure);
    if (!all->has_max || value > all->max) {
        PB_SET(all, max, value);
        PB_SET(all, max_task, rank);
        all->max_node = node;
    }
    if (!all->has_min || value < all->min) {
        PB_SET(all, min, value);
        PB_SET(all, min_task, rank);
        all->min_node = node;
    }
    PB_SET(all, total, all->total + value);
}

/* A process that has outlived its parent can no longer be told to belong to one task, and counts as the first's. */
static void add_orphans(struct usage *task, const struct usage *orphans)
{
    task->user_microseconds += orphans->user_microseconds;
    task->system_microseconds += orphans->system_microseconds;
    task->cpu_microseconds += orphans->cpu_microseconds;
    task->resident_bytes = MAX(task->resident_bytes, orphans->resident_bytes);
    task->virtual_bytes = MAX(task->virtual_bytes, orphans->virtual_bytes);
    task->major_faults += orphans->major_faults;
    task->read_bytes += orphans->read_bytes;
    task->written_bytes += orphans->written_bytes;
}

StepUsage *usage_summarise(struct step *step, arena *pool)
{
    StepUsage *summary = PB_NEW(pool, step_usage);
    const char *node = step->key->node;
    for (size_t i = 0; i < step->task_count; i++) {
        struct usage used = sample(&step->tasks[i]);
        uint32_t rank = step->tasks[i].rank;
        if (i == 0)
            add_orphans(&used, &step->orphans);
        PB_SET(summary, user_microseconds, summary->user_microseconds + used.user_microseconds);
        PB_SET(summary, system_microseconds, summary->system_microseconds + used.system_microseconds);
        measure(&summary->cpu_microseconds, used.cpu_microseconds, node, rank, pool);
        measure(&summary->resident_bytes, used.resident_bytes, node, rank, pool);
        measure(&summary->virtual_bytes, used.virtual_bytes, node, rank, pool);
        measure(&summary->major_faults, used.major_faults, node, rank, pool);
        measure(&summary->read_bytes, used.read_bytes, node, rank, pool);
        measure(&summary->written_bytes, used.written_bytes, node, rank, pool);
    }
    return summary;
}
