/* Showing jobs and steps, and fetching scripts. */
#include "cli/scontrol/actions.h"

#include <stdio.h>

#include "cli/scontrol/job_fields.h"
#include "cli/scontrol/job_query.h"
#include "common/client/fields/job.h"
#include "common/client/fields/job_cells.h"
#include "common/job/ref.h"
#include "common/policy/tres.h"

bool scontrol_show_job(struct session *session, char **words, GError **err)
{
    JobFilter filter = JOB_FILTER__INIT;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();

    if (*words && !words[1] && !g_ascii_isdigit(**words) && !strchr(*words, '='))
        PB_ADD(session->pool, &filter, names, *words);
    else if (!job_query_parse(words, &filter, session->pool, err))
        return false;
    if (!job_query_list(session, &filter, listing_jobs, jobs, err))
        return false;
    if (jobs->len || (session->json && !*words))
        return session_print(session, "jobs", session->json ? queue_job_fields : scontrol_job_fields, jobs, err);
    return *words ? error_set(err, ERR__INVALID_JOB, "there is no job \"%s\"", *words)
                  : session_print_line(session, "No jobs in the system");
}

static bool save(const char *path, ProtobufCBinaryData script, GError **err)
{
    FILE *file = fopen(path, "we");

    if (!file)
        return error_set_errno(err, "could not open \"%s\"", path);

    const bool written = fwrite(script.data, 1, script.len, file) == script.len;

    return (fclose(file) == 0 && written) || error_set_errno(err, "could not write \"%s\"", path);
}

bool scontrol_write_script(struct session *session, char **words, GError **err)
{
    const JobRef *job = job_ref_parse(*words ? *words : "", session->pool, err);
    struct source from = {0};

    if (!job || !session_check_words(words, 2, err) || !session_connect_for_job(session, job->id, &from, err))
        return false;

    const Payload *payload = client_call(from.link, from.pool, (struct call){VERB__JOB_SCRIPT, from.cluster, job}, err);
    const char *path = words[1] ? words[1] : arena_printf(session->pool, "slurm-%u.sh", job->id);

    if (!payload)
        return false;
    if (!payload->script.len)
        return error_set(err, ERR__NOT_FOUND, "job %s has no batch script", *words);
    if (!g_str_equal(path, "-"))
        return save(path, payload->script, err) &&
               session_print_line(session, "batch script for job %u written to %s", job->id, path);
    fwrite(payload->script.data, 1, payload->script.len, stdout);
    return true;
}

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
        return session_print(session, "steps", session->json ? queue_step_fields : step_fields, steps, err);
    return *words ? error_set(err, ERR__NOT_FOUND, "Job step %s not found", *words)
                  : session_print_line(session, "No job steps in the system");
}
