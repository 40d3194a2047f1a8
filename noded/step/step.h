/* The part of a step that runs on one node, as its shepherd sees it. The shepherd is a process with no other
 * work, so whatever lasts as long as the step is freed by that process's end. */
#pragma once

#include <uv.h>

#include "common/process/spawn.h"
#include "noded/machine/identity.h"
#include "noded/machine/machine.h"
#include "noded/step/child.h"
#include "noded/step/run_time.h"
#include "noded/step/usage.h"
#include "proto/stream.pb-c.h"

enum {
    STANDARD_STREAMS = 3
};

struct task {
    struct step *step;
    uint32_t local_id;
    uint32_t rank;
    int descriptors[SPAWN_MAX_DESCRIPTORS]; /* what it will have as 0, 1, 2 and so on; -1 is /dev/null */
    size_t descriptor_count;
    const char *files[STANDARD_STREAMS]; /* it opens these itself, in place of those descriptors */
    bool has_terminal;
    struct child process;
    struct usage usage;
};

struct step {
    const struct machine *machine;
    const struct launch_conf *settings;
    const struct spool *spool;
    const struct identity *user;
    arena *pool;

    const Launch *launch;
    const StepKey *key;
    const char *name; /* in the spool */
    const struct node_conf *node;
    const JobView *job;   /* the component that this node is in */
    const StepView *view; /* likewise; only with srun */
    const NodeShare *job_share;
    const NodeShare *share;
    const Payload *payload;
    const StreamSetup *stream;   /* NULL without a command at the other end */
    const TaskSetup *task_setup; /* never NULL */
    uint32_t node_index;         /* over all of the step's components, like the next two */
    uint32_t total_tasks;
    uint32_t first_rank; /* of this component */

    struct task *tasks;
    size_t task_count;
    size_t running;
    cgroup *group;
    struct usage orphans; /* processes that outlived their parents */
    GPtrArray *children;  /* struct child: those that have not ended */
    struct console *console;
    GPtrArray *services;

    uv_loop_t *loop;
    uv_timer_t alarm;      /* ends a wait */
    int orders;            /* the step's FIFO in the spool; -1 for sbcast */
    int signals;           /* a signalfd */
    GArray *early_signals; /* NULL once signals go straight to its processes */
    bool ending;
    JobState end_as;
    uint64_t ending_since; /* in uv_now's terms */
    bool is_shutting_down; /* the node is, so tasks get no KillWait */
    bool suspended;
    struct run_time run_time;
    bool unkillable;
    StepResult *result;
};

/* Fills in the job, this node's share of it and the tasks, from the launch. */
bool step_describe(struct step *step, GError **err);

bool step_is_batch(const struct step *step);
bool step_is_extern(const struct step *step);

/* Only notes that the step is to end, and why: the shepherd then stops waiting. */
void step_end(struct step *step, JobState as);
bool step_must_end(const struct step *step);
uint64_t step_kill_wait_ms(const struct step *step);

/* So long after KillWait has passed, in uv_now's terms. UINT64_MAX unless the step is ending. */
uint64_t step_kill_time(const struct step *step, uint64_t overtime_ms);

/* For a failure that would hit any job: the node is to be drained, and the job run elsewhere. Returns false. */
bool step_blame_node(struct step *step, const char *reason);

/* In a child: takes the umask that the step was submitted with. */
void step_adopt_umask(const struct step *step);

/* Where its tasks start. */
const char *step_work_dir(const struct step *step);

/* A file name pattern as an absolute path, in the step's pool. */
const char *step_path(const struct step *step, const char *pattern, uint32_t rank);

/* Takes a descriptor for a task that has not started, and returns the number that it will have there. */
int task_give_descriptor(struct task *task, int file);
