/* A step's connections: to the srun that launched it, and to each sattach or sstat that has asked for a call. */
#pragma once

#include "noded/step/step.h"

/* Calls srun, if the step has one. Without that, only console_call_back does anything. */
void console_open(struct step *step);

/* Says goodbye, with the reason if the tasks could not start, and waits until srun has heard it all. */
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
