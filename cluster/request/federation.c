/* scontrol show federation, and scontrol abandon. */
#include "cluster/federation/grant.h"
#include "cluster/policy/policy.h"
#include "cluster/request/handlers.h"

bool handle_member_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Policy *policy = policy_current(core);
    Policy *reply = PB_NEW(request->pool, policy);
    reply->version = policy ? policy->version : PB_NEW(request->pool, position);
    reply->cluster = core->name;
    if (policy) {
        reply->federation = policy->federation;
        reply->n_members = policy->n_members;
        reply->members = policy->members;
    }
    request->reply = reply;
    return true;
}

bool handle_holder_abandon(struct core *core, struct request *request, GError **err)
{
    const char *holder = ((const HolderLost *)request->body)->cluster;
    if (g_str_equal(holder, core->name))
        return error_set(err, ERR__BAD_INPUT, "cluster \"%s\" is not lost: it is answering", holder);
    JobFailures *report = PB_NEW(request->pool, job_failures);
    PB_SET(report, done, grants_abandon(core, holder));
    request->reply = report;
    return true;
}
