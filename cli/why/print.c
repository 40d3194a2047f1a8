#include "cli/why/print.h"

#include <stdio.h>
#include <time.h>

#include "cli/print/printer.h"
#include "common/client/fields/job_cells.h"
#include "common/job/state.h"
#include "common/text/printable.h"
#include "common/text/timestamp.h"

G_GNUC_PRINTF(1, 2) static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = printable_copy(line);
    puts(printable);
}

static bool is_waiting(const JobView *job)
{
    return job->state == JOB_STATE__PENDING;
}

static int64_t seconds_waited(const JobView *job)
{
    int64_t until = is_waiting(job) ? time(NULL) : job->start_time ? job->start_time : job->end_time;
    return MAX(0, until - job->submit_time);
}

static void say_causes(Cause *const *causes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Cause *cause = causes[i];
        if (cause->partition)
            say("  %s, in partition %s: %s", cause->reason, cause->partition, cause->text);
        else
            say("  %s: %s", cause->reason, cause->text);
        if (cause->remedy)
            say("    Remedy: %s", cause->remedy);
    }
}

static void say_prospect(const Prospect *prospect)
{
    say("On cluster %s%s:", prospect->cluster, prospect->hopeless ? ", where it cannot start as things are" : "");
    say_causes(prospect->causes, prospect->n_causes);
    if (prospect->n_causes == 0)
        say("  Nothing else is in its way.");
    if (prospect->has_expected_start) {
        g_autofree char *start = timestamp_format(prospect->expected_start, time(NULL));
        say("  Expected start: %s, on %s", start, prospect->expected_nodes);
    }
}

static void say_waits(const JobView *job)
{
    g_autofree char *total = duration_format(seconds_waited(job), DURATION_FULL);
    say("It %s %s%s", is_waiting(job) ? "has waited" : "waited", total, job->n_waits ? ":" : ".");
    for (size_t i = 0; i < job->n_waits; i++) {
        g_autofree char *part = duration_format(job->waits[i]->seconds, DURATION_FULL);
        const char *reason = job->waits[i]->reason;
        say("  %s  %s%s", part, reason, g_str_equal(reason, "Resources") ? " (busy nodes, or jobs ahead of it)" : "");
    }
}

void why_print_text(const Explanation *answer)
{
    const JobView *job = answer->job;
    if (is_waiting(job))
        say("Job %u of %s is PENDING (%s).", job->id, job->user, job->reason);
    else
        say("Job %u of %s is %s on cluster %s.", job->id, job->user, job_state_name(job->state), job->cluster);
    say_waits(job);
    if (answer->n_causes)
        say("%s:", is_waiting(job) ? "Wherever it runs" : "Now");
    say_causes(answer->causes, answer->n_causes);
    for (size_t i = 0; i < answer->n_prospects; i++)
        say_prospect(answer->prospects[i]);
}

static struct cell get_waited(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_seconds(seconds_waited(row));
}

struct placed_cause {
    Cause cause;
    const char *cluster;
};

static struct cell get_cluster(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const struct placed_cause *)row)->cluster);
}

#define SAME(name) name, STORED(name)

static const struct field job_fields[] = {
    {"job_id", STORED("id")},
    {SAME("user")},
    {SAME("cluster")},
    {"state", .get = job_cell_state},
    {SAME("reason")},
    {"waited", .get = get_waited},
    {0},
};

static const struct field wait_fields[] = {{SAME("reason")}, {SAME("seconds")}, {0}};

static const struct field prospect_fields[] = {
    {SAME("cluster")}, {SAME("hopeless")}, {SAME("expected_start")}, {SAME("expected_nodes")}, {0}};

static const struct field cause_fields[] = {
    {"cluster", .get = get_cluster},
    {SAME("partition")},
    {SAME("reason")},
    {SAME("text")},
    {SAME("remedy")},
    {SAME("lasting")},
    {SAME("limit")},
    {SAME("set_on")},
    {SAME("resource")},
    {SAME("value")},
    {SAME("used")},
    {SAME("asked")},
    {SAME("jobs")},
    {SAME("factor")},
    {SAME("nodes")},
    {0},
};

static void place_causes(GPtrArray *rows, const char *cluster, Cause *const *causes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(rows, g_memdup2(&(struct placed_cause){*causes[i], cluster}, sizeof(struct placed_cause)));
}

bool why_print_json(const Explanation *answer, GError **err)
{
    const GPtrArray jobs = {(void **)&answer->job, 1};
    const GPtrArray waits = {(void **)answer->job->waits, answer->job->n_waits};
    const GPtrArray prospects = {(void **)answer->prospects, answer->n_prospects};
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    place_causes(causes, NULL, answer->causes, answer->n_causes);
    for (size_t i = 0; i < answer->n_prospects; i++)
        place_causes(causes, answer->prospects[i]->cluster, answer->prospects[i]->causes,
                     answer->prospects[i]->n_causes);
    return printer_print_tables((struct printed_table[]){{"jobs", job_fields, &jobs},
                                                         {"waits", wait_fields, &waits},
                                                         {"clusters", prospect_fields, &prospects},
                                                         {"causes", cause_fields, causes},
                                                         {0}},
                                true, err);
}
