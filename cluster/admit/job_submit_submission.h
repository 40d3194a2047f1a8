/* job_submit.lua's part in a request whose body is a Submission. */
#pragma once

#include "cluster/admit/job_submit.h"

/* Whether the request is now held for the script's answer. payload may be NULL. */
bool screen_ask_of_submission(struct core *core, struct request *request, const Payload *payload);

/* What the script has made of it. If that is a refusal, which goes in *refusal, it is the body as it was. */
const Submission *screen_submission(const struct core *core, struct request *request, GError **refusal);
