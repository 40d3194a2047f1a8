#include "cli/submit/outcome.h"

#include "cli/command/command.h"
#include "common/text/timestamp.h"

bool outcome_foretell(client *link, const char *cluster, const Submission *submission, arena *pool, GError **err)
{
    const Forecast *forecast = client_call(link, pool, (struct call){VERB__JOB_TEST, cluster, submission}, err);
    if (!forecast)
        return false;
    if (!forecast->has_start_time) {
        command_note("Job %u would wait in partition %s (%s)", forecast->id, forecast->partition, forecast->reason);
        return true;
    }
    g_autofree char *start = timestamp_format_standard(forecast->start_time);
    command_note("Job %u to start at %s using %u processors on nodes %s in partition %s", forecast->id, start,
                 forecast->cpus, forecast->nodes, forecast->partition);
    return true;
}

bool outcome_outlast(const GError *err)
{
    Err code = error_code(err);
    if (code != ERR__UNREACHABLE && code != ERR__TIMED_OUT && code != ERR__RATE_LIMIT)
        return false;
    g_usleep(G_USEC_PER_SEC / 4);
    return true;
}

const JobPage *outcome_await(client *link, const char *cluster, uint32_t id, bool until_ended, arena *pool,
                             GError **err)
{
    JobWait wait = JOB_WAIT__INIT;
    wait.id = id;
    PB_SET(&wait, until_ended, until_ended);
    for (;;) {
        g_autoptr(arena) scratch = arena_new();
        g_autoptr(GError) failure = NULL;
        const JobPage *page = client_call(link, scratch, (struct call){VERB__JOB_WAIT, cluster, &wait}, &failure);
        if (page && page->n_jobs > 0)
            return pb_copy(pool, page);
        if (!page && !outcome_outlast(failure)) {
            g_propagate_error(err, g_steal_pointer(&failure));
            return NULL;
        }
    }
}
