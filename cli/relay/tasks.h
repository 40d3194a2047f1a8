/* What a command knows of a step's tasks: which are running, and how the others ended. */
#pragma once

#include "cli/relay/output.h"
#include "common/stream/label.h"

struct task {
    const struct step_node *node;
    struct label labels[2]; /* of its output and its errors */
    TaskExit exit;
    bool exited;
    bool reported;
};

struct tasks {
    struct task *items; /* by rank */
    uint32_t count;
    uint32_t exited;
    TaskExit worst;
};

/* The caller frees items. */
struct tasks tasks_of(const step_nodes *nodes);

void tasks_record_exit(struct tasks *tasks, const TaskExit *exit);

/* As a shell would put it: 128 and the number of a signal. */
int tasks_exit_status(const TaskExit *exit);

/* "srun: error: a1: tasks 0-3: Killed", for the failures that have not been reported yet. */
void tasks_report_failures(struct tasks *tasks, output *out);

/* "srun: StepId=12.0 tasks 0-3: running", and so on. */
void tasks_report_states(const struct tasks *tasks, const char *step, output *out);
