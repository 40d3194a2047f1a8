/* --mail-type. Like all else about a job, its mail follows from its facts; the job keeps only which events are dealt
 * with. A job's origin sends it, wherever the job runs. */
#pragma once

#include "cluster/job/job.h"

/* NULL if the cluster sends no mail. */
const char *mail_program(const struct conf *conf);

/* Refuses recipients that a mail program would take for an option, a file or a command. */
bool mail_check_recipient(const JobSpec *spec, GError **err);

/* Sends what is due. Returns when more may be without any change to the job, or INT64_MAX. */
int64_t mail_review(struct core *core, struct job *job);

/* For a run that is over and will have a successor: before mail_review sees it so, and once the successor is pending.
 */
void mail_note_requeue(struct core *core, struct job *job);
void mail_begin_anew(struct job *job);

/* For a job whose stage-out has just ended, well or not. */
void mail_note_stage_out(struct core *core, struct job *job);
