#include "cli/srun/redirect.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/job/pattern.h"
#include "common/text/number.h"

/* NULL if every task's stream goes through srun. */
static Route *route_for(const char *value, arena *pool)
{
    if (!value)
        return NULL;
    Route *route = PB_NEW(pool, route);
    if (g_ascii_strcasecmp(value, "none") == 0 || g_str_equal(value, "/dev/null"))
        PB_SET(route, nowhere, true);
    else if (number_parse_u32(value, 0, INT32_MAX, &route->only_rank, NULL))
        route->has_only_rank = true;
    else if (pattern_varies_within_step(value))
        route->file = value;
    else
        return NULL;
    return route;
}

static const char *input_of(const struct srun_options *options)
{
    return options->pty && !options->job.spec.input ? "0" : options->job.spec.input;
}

/* Errors follow the output, unless they are sent elsewhere. */
static const char *error_of(const struct srun_options *options)
{
    const JobSpec *spec = &options->job.spec;
    return spec->error ? spec->error : spec->output;
}

void redirect_route(const struct srun_options *options, TaskSetup *setup, arena *pool)
{
    setup->input = route_for(input_of(options), pool);
    setup->output = route_for(options->job.spec.output, pool);
    setup->error = route_for(error_of(options), pool);
    PB_SET(setup, append, options->job.spec.append);
}

struct opener {
    const struct srun_options *options;
    const StepView *step;
    uint32_t task_count; /* of all components */
    GHashTable *files;   /* the descriptor of each path that has been opened */
};

static char *path_of(const struct opener *opener, const char *pattern)
{
    JobSpec spec = opener->options->job.spec;
    if (!spec.name || g_getenv("SLURM_JOB_ID"))
        spec.name = g_getenv("SLURM_JOB_NAME") ? g_getenv("SLURM_JOB_NAME") : opener->step->name;
    JobView job = JOB_VIEW__INIT;
    job.id = opener->step->job;
    job.array = opener->step->array;
    job.user = opener->step->user;
    job.spec = &spec;
    return pattern_path(pattern, spec.submit_dir, &(struct pattern_subject){&job, opener->step->id});
}

static bool open_file(const struct opener *opener, const char *pattern, struct local_stream *local_stream, GError **err)
{
    int writing = O_WRONLY | O_CREAT | O_APPEND | (opener->options->job.spec.append ? 0 : O_TRUNC);
    int flags = local_stream->descriptor == STDIN_FILENO ? O_RDONLY : writing;
    g_autofree char *path = path_of(opener, pattern);
    local_stream->descriptor = GPOINTER_TO_INT(g_hash_table_lookup(opener->files, path));
    if (local_stream->descriptor > 0)
        return true;
    local_stream->descriptor = open(path, flags | O_CLOEXEC, 0666);
    if (local_stream->descriptor < 0)
        return error_set_errno(err, "could not open %s", path);
    g_hash_table_insert(opener->files, g_steal_pointer(&path), GINT_TO_POINTER(local_stream->descriptor));
    return true;
}

static bool open_stream(const struct opener *opener, const char *value, int standard, struct local_stream *local_stream,
                        GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const Route *route = route_for(value, pool);
    *local_stream = (struct local_stream){standard, EVERY_RANK};
    if (route && route->has_only_rank && route->only_rank < opener->task_count)
        local_stream->rank = route->only_rank;
    else if (route && !route->has_only_rank)
        local_stream->descriptor = -1;
    else if (value && g_ascii_strcasecmp(value, "all") != 0 && !g_str_equal(value, "-"))
        return open_file(opener, value, local_stream, err);
    return true;
}

static bool open_streams(const struct opener *opener, struct task_streams *task_streams, GError **err)
{
    const struct srun_options *options = opener->options;
    task_streams->label = options->label;
    return open_stream(opener, input_of(options), STDIN_FILENO, &task_streams->input, err) &&
           open_stream(opener, options->job.spec.output, STDOUT_FILENO, &task_streams->output, err) &&
           open_stream(opener, error_of(options), STDERR_FILENO, &task_streams->error, err);
}

const struct task_streams *redirect_open(const struct srun_options *const *options, const StepPage *step, arena *pool,
                                         GError **err)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct task_streams *streams = ARENA_NEW(pool, struct task_streams, step->n_steps);
    uint32_t task_count = 0;
    for (size_t i = 0; i < step->n_steps; i++)
        task_count += step->steps[i]->task_count;
    for (size_t i = 0; i < step->n_steps; i++)
        if (!open_streams(&(struct opener){options[i], step->steps[i], task_count, files}, &streams[i], err))
            return NULL;
    return streams;
}
