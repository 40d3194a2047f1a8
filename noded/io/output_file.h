/* Writes to a job's output files what the tasks cannot write themselves: the shepherd's error messages, and output with
 * --label. A child that has become the user does the writing. */
#pragma once

#include "noded/step/step.h"

/* What the shepherd's own messages start with. */
#define ERROR_PREFIX "skerry-step: error: "

/* Opens a file for a job's output, in a child that is the user already. -1 on failure. */
int output_file_open(const char *path, bool truncate, GError **err);

/* Likewise, after the job has ended: it does not wait for a FIFO that nobody is reading. */
int output_file_reopen(const char *path);

/* Adds a line of the shepherd's own. Returns when it is written, or has proved impossible to write. */
void output_file_add_error(struct step *step, const char *path, const char *text);

/* Takes the reading end of a pipe, and copies from it with the task's label before each line. */
bool output_file_copy_labelled(const struct task *task, int source, const char *path, GError **err);

/* Waits for the labelled output of tasks that have ended. */
void output_file_await_copies(struct step *step);
