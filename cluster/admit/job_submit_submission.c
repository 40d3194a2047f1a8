#include "cluster/admit/job_submit_submission.h"

bool screen_ask_of_submission(struct core *core, struct request *request, const Payload *payload)
{
    const Submission *asked = request->body;
    ScreenQuestion *question = screen_begin(core, request);
    if (!question)
        return false;
    question->payload = (Payload *)payload;
    for (size_t i = 0; i < asked->n_components; i++) {
        ScreenCase *matter = screen_add_case(core, request, question, i, asked->components[i]);
        matter->has_component = asked->n_components > 1;
        matter->component = i;
        PB_SET(matter, immediate, asked->immediate);
    }
    return screen_ask(core, request, question);
}

const Submission *screen_submission(const struct core *core, struct request *request, GError **refusal)
{
    const Submission *asked = request->body;
    if (!screen_is_wanted(core))
        return asked;
    Submission *screened = arena_copy(request->pool, asked, sizeof *asked);
    screened->components = ARENA_NEW(request->pool, JobSpec *, asked->n_components);
    for (size_t i = 0; i < asked->n_components; i++)
        if (!(screened->components[i] = screen_ruling(core, request, i, asked->components[i], refusal)))
            return asked;
    /* Of its changes, only where the job may run goes into what other clusters are offered. */
    for (size_t i = 0; i < asked->n_components; i++)
        asked->components[i]->clusters = screened->components[0]->clusters;
    return screened;
}
