/* --dependency=singleton: a job waits for the earlier jobs of its user and name, on every member of the federation.
 *
 * Each job has a ticket from a logical clock. A singleton job that is first in line at its origin asks every other
 * member to answer once it has no namesake with an earlier ticket; and a member that is asked moves its clock past
 * that ticket, so it never gives out an earlier one afterwards. Two namesakes can therefore never both go ahead. */
#pragma once

#include "cluster/job/job.h"
#include "proto/federation.pb-c.h"

struct singletons *singletons_new(void);
void singletons_free(struct singletons *singletons);

/* Puts the job at the back of the line. */
void singleton_take_ticket(struct core *core, struct job *job);

/* For job_reconsider and job_unlink. */
void singleton_track(struct core *core, struct job *job);
void singleton_forget(struct core *core, struct job *job);

/* If not, the job is reconsidered when that may have changed. */
bool singleton_has_turn(struct core *core, const struct job *job);

void singleton_take_question(struct core *core, const char *sender, const Turn *turn);
void singleton_take_answer(struct core *core, const char *sender, uint64_t ticket);
void singletons_answer(struct core *core);
void singletons_repeat(struct core *core);
