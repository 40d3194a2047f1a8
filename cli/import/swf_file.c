/* A trace numbers its users and groups: user 7 becomes user7, and group 2 the account group2. */
#include "cli/import/formats.h"

#include "common/policy/tres.h"
#include "common/trace/swf.h"

static const char *name_of(arena *pool, const char *kind, int64_t number)
{
    return number == SWF_UNKNOWN ? NULL : arena_printf(pool, "%s%" G_GINT64_FORMAT, kind, number);
}

static bool has_run(const struct swf_job *row)
{
    return row->run_time != SWF_UNKNOWN && swf_processors(row) > 0;
}

static JobState state_of(const struct swf_job *row)
{
    if (row->status == SWF_CANCELLED)
        return JOB_STATE__CANCELLED;
    return row->status == SWF_FAILED ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
}

static void describe_run(arena *pool, const struct swf_job *row, JobView *job)
{
    struct tres_list resources = {0};

    tres_set(pool, &resources, "cpu", job->cpu_count);
    tres_set(pool, &resources, "billing", job->cpu_count);
    TRES_STORE(job, allocated, resources);
    PB_SET(job, start_time, job->end_time);
    PB_SET(job, elapsed, (uint32_t)row->run_time);
    job->end_time += row->run_time;
}

static JobView *job_of(arena *pool, const struct swf_job *row, int64_t trace_start)
{
    JobView *job = PB_NEW(pool, job_view);

    job->id = (uint32_t)row->number;
    PB_SET(job, submit_time, trace_start + row->submit_time);
    PB_SET(job, eligible_time, job->submit_time);
    PB_SET(job, end_time, job->submit_time + MAX(row->wait, 0));
    PB_SET(job, serial, sender_serial(job->id, 0, job->submit_time));
    PB_SET(job, state, state_of(row));
    PB_SET(job, cpu_count, (uint32_t)MAX(swf_processors(row), 0));
    job->user = row->user == SWF_UNKNOWN ? "unknown" : name_of(pool, "user", row->user);
    job->partition = name_of(pool, "partition", row->partition);
    job->spec = PB_NEW(pool, job_spec);
    job->spec->account = name_of(pool, "group", row->group);
    job->spec->name = name_of(pool, "program", row->program);
    job->spec->qos = name_of(pool, "queue", row->queue);
    if (row->requested_time > 0)
        PB_SET(job->spec, time_limit, (uint32_t)((row->requested_time + 59) / 60));
    if (has_run(row))
        describe_run(pool, row, job);
    return job;
}

bool import_swf(const struct import_options *options, sender *out, GError **err)
{
    g_autoptr(swf_trace) trace = swf_read(options->file, err);
    const char *cluster = options->cluster ? options->cluster : options->local_cluster;

    if (!trace)
        return false;
    int64_t start = options->start_time ? options->start_time : trace->start_time;
    if (start <= 0)
        return error_set(err, ERR__BAD_INPUT, "%s has no UnixStartTime line: say when it begins with --start",
                         options->file);
    for (unsigned i = 0; i < trace->jobs->len; i++) {
        const struct swf_job *row = &g_array_index(trace->jobs, struct swf_job, i);

        if (row->number == SWF_UNKNOWN)
            sender_refuse(out, row->line, "the job has no number");
        else if (!has_run(row) && state_of(row) == JOB_STATE__COMPLETED)
            sender_refuse(out, row->line, "the job's run time or number of processors is unknown");
        else if (!sender_add_job(out, cluster, row->line, job_of(sender_pool(out), row, start), err))
            return false;
    }
    return sender_finish(out, options->cpus ? options->cpus : (uint64_t)MAX(trace->max_processors, 0), err);
}
