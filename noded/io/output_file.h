/* Helpers that append to a user's files, as that user, what cannot go there directly. */
#pragma once

#include "noded/step/step.h"

/* What the shepherd's own words start with. */
#define SCRIBE_PREFIX "skerry-step: error: "

/* Opens a file for a job's output, in a child that is the user already. -1 on failure. */
int scribe_open(const char *path, bool truncate, GError **err);

/* Adds a line of the shepherd's own. Returns when it is written, or has proved impossible to write. */
void scribe_note(struct step *step, const char *path, const char *text);

/* Takes the reading end of a pipe, and copies from it with the task's label before each line. */
bool scribe_label(const struct task *task, int source, const char *path, GError **err);

/* Waits for the labelled output of tasks that have ended. */
void scribe_await_all(struct step *step);
