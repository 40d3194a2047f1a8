/* The processes that a shepherd starts: the user's tasks, and helpers. The shepherd itself stays root, so it leaves
 * every path that a user controls to a child that has become that user. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

struct step;
struct task;

enum child_kind {
    CHILD_OF_DAEMON, /* keeps the shepherd's identity */
    CHILD_OF_USER,
    CHILD_BESIDE_JOB, /* the user's, with the job's private /tmp */
    CHILD_IN_JOB,     /* and in the step's cgroup too */
};

/* What becomes of a helper that child_run is waiting for, once the step must end. */
enum child_ending {
    CHILD_FINISHES,       /* nothing: for those that wind a job up */
    CHILD_HURRIES,        /* it is killed a few seconds after KillWait */
    CHILD_ENDS_WITH_STEP, /* it gets SIGTERM like a task, and is killed just after KillWait */
};

struct child_spec {
    enum child_kind kind;
    const int *descriptors; /* become 0, 1, 2 and so on, and all others are closed; -1 is /dev/null */
    size_t descriptor_count;
    bool new_session;

    /* Runs in the child, which then exits: with 0, or else with the errno of a failed spawn_exec, or 1. */
    bool (*body)(void *context, GError **err);
    void *context;
    enum child_ending ending;
};

struct child {
    pid_t pid;              /* 0 before it starts and after it ends */
    int status;             /* as from wait */
    struct task *task;      /* NULL for a helper, which is spared the step's signals and is not counted in its usage */
    const char *error_text; /* after it has ended: why its set-up or body failed, or NULL */
    bool failed_in_set_up;  /* in joining the cgroup, mounting /tmp or becoming the user: no job can cause that */
    struct child_report *report; /* where it writes those: memory shared with it until it execs */

    void (*on_end)(void *context); /* optional */
    void *context;
};

/* child must stay where it is until it has ended. */
bool child_start(struct step *step, struct child *child, const struct child_spec *spec, GError **err);

/* When a helper must be gone, in uv_now's terms. UINT64_MAX while the step is not ending. */
uint64_t child_deadline(const struct step *step, enum child_ending ending);

/* Runs a helper to its end. If that takes more than the seconds given, or passes its deadline, it is killed:
 * ERR__TIMED_OUT. */
bool child_run(struct step *step, const struct child_spec *spec, uint32_t seconds, GError **err);

/* Collects all processes that have ended, adopted ones included. */
void child_reap_all(struct step *step);
