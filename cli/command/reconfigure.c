#include "cli/command/reconfigure.h"

#include "cli/command/command.h"
#include "common/text/printable.h"
#include "proto/conf.pb-c.h"

static bool add_to_error(GError **err, const char *text)
{
    g_autofree char *cause = (*err)->message;

    (*err)->message = g_strconcat(cause, "; ", text, NULL);
    return false;
}

static bool report_nodes(const Reconfigured *outcome, GError **err)
{
    uint32_t failed = 0;

    for (size_t i = 0; i < outcome->n_stale; i++) {
        const StaleNodes *stale = outcome->stale[i];
        g_autofree char *fault = stale->fault ? printable_copy(stale->fault) : NULL;

        if (fault)
            command_note("error: %s: %s", stale->nodes, fault);
        else
            command_note("warning: %s: not responding, and takes no new jobs until it has the controller's files",
                         stale->nodes);
        failed += fault ? stale->count : 0;
    }
    return failed == 0 ||
           error_set(err, ERR__BAD_INPUT,
                     "the new configuration is in force on the controller and %u node%s; %u node%s drained for lack "
                     "of it, and will return once the files are right",
                     outcome->current_nodes, outcome->current_nodes == 1 ? "" : "s", failed,
                     failed == 1 ? " is" : "s are");
}

bool reconfigure_cluster(client *link, const char *cluster, GError **err)
{
    g_autoptr(arena) pool = arena_new();

    if (!client_call(link, pool, (struct call){VERB__RECONFIGURE, cluster}, err))
        return add_to_error(err, client_is_outage(*err) ? "the controller may or may not have read its files again"
                                                        : "nothing has changed");
    const Reconfigured *outcome = client_call(link, pool, (struct call){VERB__RECONFIGURE_WAIT, cluster}, err);
    if (!outcome)
        return add_to_error(err, "the controller has taken the new configuration, and sinfo -R will show any node "
                                 "that lacks it");
    return report_nodes(outcome, err);
}
