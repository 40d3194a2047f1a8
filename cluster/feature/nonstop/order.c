/* snonstop drain, replace, drop and extend. */
#include <string.h>

#include "cluster/feature/nonstop/earned_time.h"
#include "cluster/feature/nonstop/handlers.h"
#include "cluster/feature/nonstop/replace.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/audit.h"
#include "cluster/policy/policy.h"
#include "cluster/request/step/step_job.h"
#include "cluster/request/targets.h"
#include "cluster/run/health.h"
#include "cluster/run/loss.h"
#include "common/text/hostlist.h"

enum {
    MAX_REASON_BYTES = 256
};

struct command {
    struct core *core;
    struct request *request;
    const NonstopOrder *order;
    struct job *job;
    GPtrArray *nodes; /* their names, each once */
};

static bool check_held(const struct command *command, const char *node, GError **err)
{
    return (loss_find_share(command->job, node, NULL) && machine_node(command->core->machine, node)) ||
           error_set(err, ERR__INVALID_NODE, "job %u does not hold node \"%s\"", job_id(command->job), node);
}

static bool drain(const struct command *command, GError **err)
{
    struct core *core = command->core;
    const Caller *caller = command->request->caller;
    const char *reason = command->order->reason;
    if (!policy_is_operator(core, caller) && !nonstop_conf_lets_drain(&core->conf->nonstop, caller->user, caller->uid))
        return error_set(err, ERR__DENIED, "UserDrainAllow and UserDrainDeny do not let user \"%s\" drain nodes",
                         caller_person(caller));
    if (!command->order->nodes || !reason || !*reason || strlen(reason) > MAX_REASON_BYTES)
        return error_set(err, ERR__BAD_INPUT, "to drain takes nodes, and a reason of at most %d bytes",
                         MAX_REASON_BYTES);
    EACH_ITEM (const char, name, command->nodes)
        if (!check_held(command, name, err))
            return false;
    EACH_ITEM (const char, name, command->nodes) {
        struct node *node = machine_node(core->machine, name);
        if (!node->record.drain)
            health_set_drain(core, node, reason, caller_person(caller));
    }
    const struct conf_pair asked[] = {{"State", "DRAIN"}, {"Reason", reason}, {0}};
    g_autofree char *nodes = hostlist_fold(command->nodes);
    audit_record(core, caller, (struct audited){AUDIT_ENTRY__ACTION__MODIFY_NODES, nodes, .after = asked});
    return true;
}

/* It has failed and the job has yet to do anything about it, or it is failing and the job can do without it. */
static bool check_may_go(const struct command *command, const char *node, GError **err)
{
    const Loss *loss = loss_find(command->job, node);
    if (loss)
        return loss->stage == LOSS__STAGE__OPEN || loss->stage == LOSS__STAGE__WANTED ||
               error_set(err, ERR__BAD_INPUT, "node \"%s\" has already been %s", node,
                         loss->replacement ? "replaced" : "dropped");
    if (!check_held(command, node, err))
        return false;
    if (!machine_node(command->core->machine, node)->record.drain)
        return error_set(err, ERR__BAD_INPUT, "node \"%s\" has not failed, and has not been drained", node);
    return !g_str_equal(node, command->job->components[0].placement->shares[0]->node) ||
           error_set(err, ERR__BAD_INPUT, "job %u cannot do without its first node, \"%s\"", job_id(command->job),
                     node);
}

static bool check_all_may_go(const struct command *command, GError **err)
{
    EACH_ITEM (const char, node, command->nodes)
        if (!check_may_go(command, node, err))
            return false;
    return true;
}

static bool drop(const struct command *command, GError **err)
{
    if (!check_all_may_go(command, err))
        return false;
    EACH_ITEM (const char, node, command->nodes)
        loss_drop(command->core, command->job, loss_suffer(command->core, command->job, node));
    return true;
}

static bool check_allowance(const struct command *command, GError **err)
{
    uint32_t most = command->core->conf->nonstop.max_replacements;
    uint64_t more = 0;
    EACH_ITEM (const char, node, command->nodes) {
        const Loss *loss = loss_find(command->job, node);
        more += !loss || loss->stage == LOSS__STAGE__OPEN;
    }
    return more == 0 || command->job->status.replacements + more <= most ||
           error_set(err, ERR__DENIED, "MaxSpareNodeCount lets a job replace %u nodes, and job %u has replaced %u",
                     most, job_id(command->job), command->job->status.replacements);
}

static bool replace(const struct command *command, GError **err)
{
    if (!check_all_may_go(command, err) || !check_allowance(command, err))
        return false;
    EACH_ITEM (const char, node, command->nodes)
        loss_want_replacement(command->core, command->job, loss_suffer(command->core, command->job, node));
    replace_enqueue(command->core, command->job);
    replace_run(command->core);
    return true;
}

static bool extend(const struct command *command, GError **err)
{
    uint32_t earned = loss_earned_minutes(command->core, command->job);
    uint32_t minutes = PB_GET(command->order, minutes, earned);
    if (minutes > earned)
        return error_set(err, ERR__INVALID_TIME_LIMIT, "job %u has earned %u more minutes, not %u",
                         job_id(command->job), earned, minutes);
    g_autoptr(GError) refusal = NULL;
    if (loss_extend_limit(command->core, command->job, minutes, &refusal))
        return true;
    if (error_code(refusal) == ERR__UNREACHABLE && !command->request->expired)
        return request_hold(command->core, command->request, command->core->allocations, SLICE_WAIT_MS);
    g_propagate_error(err, g_steal_pointer(&refusal));
    return false;
}

static GPtrArray *list_nodes(const struct job *job, const char *hostlist, GError **err)
{
    GPtrArray *names = hostlist_expand(hostlist ? hostlist : "", err);
    if (!names)
        return NULL;
    if (!hostlist)
        EACH_LOSS (loss, job)
            if (loss->stage == LOSS__STAGE__OPEN || loss->stage == LOSS__STAGE__WANTED)
                g_ptr_array_add(names, g_strdup(loss->share->node));
    hostlist_sort(names);
    for (size_t i = names->len; i-- > 1;)
        if (g_str_equal(names->pdata[i], names->pdata[i - 1]))
            g_ptr_array_remove_index_fast(names, i);
    return names;
}

bool handle_nonstop_order(struct core *core, struct request *request, GError **err)
{
    static bool (*const actions[])(const struct command *command, GError **err) = {
        [NONSTOP_ORDER__ACTION__DRAIN] = drain,
        [NONSTOP_ORDER__ACTION__REPLACE] = replace,
        [NONSTOP_ORDER__ACTION__DROP] = drop,
        [NONSTOP_ORDER__ACTION__EXTEND] = extend,
    };
    const NonstopOrder *order = request->body;
    struct step_job target;
    if ((size_t)order->action >= G_N_ELEMENTS(actions) || !actions[order->action])
        return error_set(err, ERR__UNSUPPORTED, "there is no action %d", order->action);
    if (!step_job_find(&target, core, request->caller, order->job, err) ||
        !targets_check_rights(core, request->caller, target.job, err) || !step_job_check_running(&target, err))
        return false;
    g_autoptr(GPtrArray) nodes = list_nodes(target.job, order->nodes, err);
    return nodes && actions[order->action](&(struct command){core, request, order, target.job, nodes}, err);
}
