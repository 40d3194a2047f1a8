#include "cluster/request/parents.h"

#include "cluster/depend/dependency.h"

#define PATIENCE_MS 1000

bool parents_resolve(struct core *core, struct request *request, const char *text, struct job *job,
                     struct dependency **dependency, GError **err)
{
    if (!text || !*text)
        return true;
    *dependency = dependency_parse(core, text, job, err);
    if (!*dependency)
        return false;
    const struct watch *unanswered = dependency_unanswered(core, *dependency);
    if (unanswered && !request->expired)
        return request_hold(core, request, unanswered, PATIENCE_MS);
    return dependency_check(core, *dependency, job, err);
}
