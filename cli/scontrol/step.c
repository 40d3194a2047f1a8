/* Showing steps. */
#include "cli/scontrol/actions.h"

#include "cli/scontrol/job_query.h"
#include "common/client/fields/job.h"
#include "common/client/fields/job_cells.h"
#include "common/policy/tres.h"

static struct cell get_node_count(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_number((int64_t)((const StepView *)row)->n_shares);
}

static struct cell get_resources(const void *row, const struct field_scope *scope)
{
    const StepView *step = row;

    return cell_text(arena_adopt(scope->pool, tres_format(TRES_LIST(step, allocated), TRES_ACCOUNTING_ORDER)));
}

static const struct field step_fields[] = {
    {"StepId", .get = step_cell_id},
    {"UserId", STORED("uid")},
    {"StartTime", STORED_AS(TIME, "start_time"), .unset = "Unknown"},
    {"TimeLimit", STORED_AS(MINUTES, "spec.time_limit"), .unset = "UNLIMITED"},
    {"State", NEW_LINE, .get = step_cell_state},
    {"Partition", STORED("partition")},
    {"NodeList", STORED("nodes")},
    {"Nodes", NEW_LINE, .get = get_node_count},
    {"CPUs", STORED("cpu_count")},
    {"Tasks", STORED("task_count")},
    {"Name", STORED("name")},
    {"Network", .unset = "(null)"},
    {"TRES", NEW_LINE, .get = get_resources, .unset = "(null)"},
    {"Dist", NEW_LINE, STORED("spec.distribution")},
    {"TresPerNode", NEW_LINE, .get = job_cell_gres, .source = "spec.gres_per_node"},
    {0},
};

bool scontrol_show_step(struct session *session, char **words, GError **err)
{
    JobFilter filter = JOB_FILTER__INIT;
    g_autoptr(GPtrArray) steps = g_ptr_array_new();

    if (!job_query_parse(words, &filter, session->pool, err) ||
        !job_query_list(session, &filter, listing_steps, steps, err))
        return false;
    if (steps->len || (session->json && !*words))
        return session_print(session, "steps", session->json ? squeue_step_fields : step_fields, steps, err);
    return *words ? error_set(err, ERR__NOT_FOUND, "Job step %s not found", *words)
                  : session_say(session, "No job steps in the system");
}
