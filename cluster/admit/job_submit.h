/* The core's side of job_submit.lua. A handler puts its cases in a question, and its request is held. The shell runs
 * the script, the answer comes back as an input, and the handler runs again with it. Nothing of this is stored. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"
#include "proto/job_submit.pb-c.h"

/* An empty question for the request, in its pool; NULL if no script is to be asked, or it has been. */
JobSubmitQuestion *job_submit_begin(struct core *core, struct request *request);

/* Borrows spec. id tells the case from the question's others. */
JobSubmitCase *job_submit_add_case(const struct core *core, struct request *request, JobSubmitQuestion *question,
                                   uint32_t id, const JobSpec *spec);

/* Holds the request for the answer, and returns true; unless the question is NULL or has no cases. */
bool job_submit_ask(struct core *core, struct request *request, JobSubmitQuestion *question);

/* What the script has made of the case with this id, or asked itself if there is no script. NULL, with err set, if it
 * is refused. What the script has to say to the user goes into the reply. */
JobSpec *job_submit_apply(const struct core *core, struct request *request, uint32_t id, const JobSpec *asked,
                          GError **err);

/* For a request whose body is a Submission: whether it is now held for the script's answer. payload may be NULL. */
bool job_submit_ask_of_submission(struct core *core, struct request *request, const Payload *payload);

/* What the script has made of it. If that is a refusal, which goes in *refusal, it is the body as it was. */
const Submission *job_submit_submission(const struct core *core, struct request *request, GError **refusal);

/* For the shell: a packed JobSubmitQuestion that the caller frees, or NULL. It need not wait for a commit. */
GBytes *job_submit_next_question(struct core *core);
void job_submit_take_answer(struct core *core, const char *key, const JobSubmitAnswer *answer);
