/* A step's TCP connections: to the srun that launched it, and to each sattach or sstat that has asked to be called. */
#pragma once

#include "noded/step/step.h"

/* For what else uses the connection to srun: MPI and X11. */
struct console_listener {
    void (*receive)(const struct step *step, const Frame *frame); /* one that is not input, a signal or a resize */
    void (*drained)(const struct step *step);                     /* there is room to send again */
    void (*lost)(struct step *step);                              /* srun has gone before the step's end */
};

/* Calls srun, if the step has one. Without that, only console_call_back does anything. */
void console_open(struct step *step, struct console_listener listener);

/* Tells the clients that the step has ended, with the reason if its tasks could not start, and waits until srun has
 * received everything. */
void console_close(struct step *step, const char *error);

/* Takes the shepherd's end of one of a task's standard streams. */
void console_connect(struct task *task, int number, int file);

/* All tasks have been connected, so input may flow. */
void console_start(struct step *step);

void console_call_back(struct step *step, ProtobufCBinaryData packed_setup);
void console_notify(struct step *step, const char *text);
void console_report_exit(struct task *task);

/* For services: the stream to srun, or NULL if there is none, or no longer. */
struct stream *console_srun(const struct step *step);
