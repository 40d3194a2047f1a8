/* Services that the shepherd runs for the tasks of a step from srun, such as X11 forwarding. A new one is a row in
 * service.c. It lives on step->loop, reaches srun through console_srun, and may hand each task a descriptor with
 * task_give_descriptor. */
#pragma once

#include "common/job/variables.h"
#include "noded/step/step.h"

/* Only is_wanted and start are required. */
struct service {
    bool (*is_wanted)(const struct step *step);

    /* Before any task starts. Returns the state that the others are given, or NULL with err set. */
    void *(*start)(struct step *step, GError **err);

    /* In the task's own process, which has a copy of the state and none of the shepherd's descriptors. */
    void (*add_variables)(const void *state, const struct task *task, variables *environment);

    void (*receive)(void *state, const Frame *frame); /* every frame from srun that the console has no use for */
    void (*resume)(void *state);                      /* the stream to srun has drained */
    void (*stop)(void *state);                        /* the tasks have ended, or srun has gone */
    void (*note_exit)(void *state, const struct task *task);
};

bool services_start(struct step *step, GError **err);
void services_add_variables(const struct task *task, variables *environment);
void services_receive(const struct step *step, const Frame *frame);
void services_resume(const struct step *step);
void services_note_exit(const struct task *task);
void services_stop(struct step *step);
