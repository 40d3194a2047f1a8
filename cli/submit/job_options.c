#include "cli/submit/job_options.h"

#include <string.h>

#include "cli/submit/job_values.h"
#include "common/base/pb.h"
#include "common/text/number.h"

#define SPEC(member) offsetof(struct job_options, spec.member)
#define FIELD(member) offsetof(struct job_options, member)

const struct option_row job_resource_options[] = {
    {"partition", 'p', "NAMES", option_text, SPEC(partition), "run in any of these partitions", "_PARTITION"},
    {"nodes", 'N', "MIN[-MAX]", job_set_nodes, 0, "number of nodes"},
    {"use-min-nodes", 0, NULL, option_flag, FIELD(use_min_nodes), "take the low end of that range", "_USE_MIN_NODES"},
    {"ntasks", 'n', "N", job_set_count, SPEC(tasks), "number of tasks"},
    {"ntasks-per-node|tasks-per-node", 0, "N", job_set_count, SPEC(tasks_per_node), "tasks on each node"},
    {"ntasks-per-socket", 0, "N", job_set_count, SPEC(tasks_per_socket), "most tasks for each socket",
     "_NTASKS_PER_SOCKET"},
    {"ntasks-per-core", 0, "N", job_set_count, SPEC(tasks_per_core), "most tasks on each core", "_NTASKS_PER_CORE"},
    {"ntasks-per-gpu", 0, "N", job_set_count, SPEC(tasks_per_gpu), "tasks for each GPU"},
    {"cpus-per-task", 'c', "N", job_set_count, SPEC(cpus_per_task), "CPUs for each task"},
    {"cpus-per-gpu", 0, "N", job_set_count, SPEC(cpus_per_gpu), "CPUs for each GPU", "_CPUS_PER_GPU"},
    {"mincpus", 0, "N", job_set_count, SPEC(min_cpus_per_node), "fewest CPUs on each node"},
    {"threads-per-core", 0, "N", job_set_count, SPEC(threads_per_core), "threads to use in each core",
     "_THREADS_PER_CORE"},
    {"sockets-per-node", 0, "N", job_set_count, SPEC(min_sockets), "only nodes with this many sockets or more"},
    {"cores-per-socket", 0, "N", job_set_count, SPEC(min_cores_per_socket), "and this many cores in each"},
    {"extra-node-info", 'B', "S[:C[:T]]", job_set_geometry, 0, "sockets, cores and threads together; * is any"},
    {"hint", 0, "HINT", job_set_hint, 0, "multithread or nomultithread", "_HINT|SLURM_HINT"},
    {"overcommit", 'O', NULL, job_set_true, SPEC(overcommit), "allow more tasks than CPUs", "_OVERCOMMIT"},
    {"mem", 0, "SIZE", job_set_memory, SPEC(mem_per_node), "memory on each node; 0 is all of it", "_MEM_PER_NODE"},
    {"mem-per-cpu", 0, "SIZE", job_set_memory, SPEC(mem_per_cpu), "memory for each CPU", "_MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SIZE", job_set_memory, SPEC(mem_per_gpu), "memory for each GPU", "_MEM_PER_GPU"},
    {"tmp", 0, "SIZE", job_set_megabytes, SPEC(tmp_disk), "temporary disk space on each node"},
    {"gres", 0, "NAME[:TYPE][:N]", option_text, SPEC(gres_per_node), "generic resources on each node", "_GRES"},
    {"gpus", 'G', "[TYPE:]N", job_set_gpus, SPEC(gres_per_job), "GPUs in all", "_GPUS"},
    {"gpus-per-node", 0, "[TYPE:]N", job_set_gpus, FIELD(gpus_per_node), "GPUs on each node", "_GPUS_PER_NODE"},
    {"gpus-per-socket", 0, "[TYPE:]N", option_text, FIELD(gpus_per_socket), "GPUs for each of --sockets-per-node"},
    {"gpus-per-task", 0, "[TYPE:]N", job_set_gpus, SPEC(gres_per_task), "GPUs for each task", "_GPUS_PER_TASK"},
    {"gpu-bind", 0, "TYPE", job_set_gpu_bind, SPEC(gpu_bind), "single:TASKS, per_task:GPUS, map_gpu:LIST, ...",
     "_GPU_BIND"},
    {"gres-flags", 0, "disable-binding", job_set_gres_flags, 0, "use any CPUs with any GPUs, as jobs always do"},
    {"licenses", 'L', "NAME[:N]", option_text, SPEC(licenses), "licences to hold"},
    {"bb", 0, "LINE", option_text, SPEC(burst_buffer), "burst buffer to have, as in a #DW line", "_BURST_BUFFER"},
    {"bbf", 0, "FILE", job_set_from_file, SPEC(burst_buffer), "likewise, from a file of such lines"},
    {"constraint", 'C', "FEATURES", option_text, SPEC(features), "features that the nodes must have", "_CONSTRAINT"},
    {"nodelist", 'w', "NODES", job_set_hosts, SPEC(required_nodes), "nodes to include"},
    {"nodefile", 'F', "FILE", job_set_node_file, SPEC(required_nodes), "likewise, from a file"},
    {"exclude", 'x', "NODES", job_set_hosts, SPEC(excluded_nodes), "nodes to avoid"},
    {"exclusive", 0, "[user]", job_set_exclusive, 0, "share no node with other jobs, or users", "_EXCLUSIVE"},
    {"contiguous", 0, NULL, job_set_true, SPEC(contiguous), "take nodes that follow one another"},
    {"switches", 0, "N[@WAIT]", job_set_switches, 0, "span at most N leaf switches, if that takes no longer"},
    {"oversubscribe|share", 's', NULL, job_set_oversubscribe, 0, "share CPUs, where the partition allows"},
    {NULL},
};

const struct option_row job_general_options[] = {
    {"job-name", 'J', "NAME", option_text, SPEC(name), "name of the job", "_JOB_NAME"},
    {"time", 't', "TIME", job_set_minutes, SPEC(time_limit), "time limit: M, H:M:S or D-H:M:S", "_TIMELIMIT"},
    {"time-min", 0, "TIME", job_set_minutes, SPEC(time_min), "accept a limit this short to start sooner"},
    {"account", 'A', "NAME", option_text, SPEC(account), "account to charge", "_ACCOUNT"},
    {"qos", 'q', "NAME", option_text, SPEC(qos), "quality of service", "_QOS"},
    {"wckey", 0, "KEY", option_text, SPEC(wckey), "workload key to charge", "_WCKEY"},
    {"reservation", 0, "NAME", option_text, SPEC(reservation), "reservation to run in", "_RESERVATION"},
    {"comment", 0, "TEXT", option_text, SPEC(comment), "a note kept with the job"},
    {"clusters", 'M', "NAMES", option_text, SPEC(clusters), "run on one of these clusters, or of all",
     "_CLUSTERS|SLURM_CLUSTERS"},
    {"cluster-constraint", 0, "FEATURES", option_text, SPEC(cluster_features), "features of the cluster"},
    {"begin", 'b', "WHEN", job_set_moment, SPEC(begin_time), "start no sooner"},
    {"deadline", 0, "WHEN", job_set_moment, SPEC(deadline), "drop the job unless it can end by then"},
    {"dependency", 'd', "KIND:JOB", option_text, SPEC(dependency), "wait for other jobs", "_DEPENDENCY"},
    {"hold", 'H', NULL, job_set_true, SPEC(hold), "wait for \"scontrol release\""},
    {"nice", 0, "[N]", job_set_nice, 0, "lower the priority by N, or by 100"},
    {"priority", 0, "N", job_set_priority, 0, "set the priority (administrators)"},
    {"distribution", 'm', "ORDER", job_set_distribution, SPEC(distribution), "block, cyclic, plane=N or arbitrary",
     "_DISTRIBUTION"},
    {"chdir|workdir", 'D', "DIR", option_text, SPEC(work_dir), "directory to start in", "_WORKING_DIR"},
    {"no-kill", 'k', NULL, job_set_true, SPEC(no_kill), "carry on if a node fails", "_NO_KILL"},
    {"signal", 0, "[B:]SIGNAL[@SECONDS]", job_set_warning, 0, "signal the job before its time is up", "_SIGNAL"},
    {"mail-type", 0, "EVENTS", job_set_mail_types, SPEC(mail_types), "send mail at BEGIN, END, FAIL, ALL, ..."},
    {"mail-user", 0, "ADDRESS", option_text, SPEC(mail_user), "where to send it"},
    {"quiet", 'Q', NULL, option_flag, FIELD(quiet), "print only errors"},
    {"verbose", 'v', NULL, option_tally, FIELD(verbose), "show the options that were understood"},
    {NULL},
};

const struct option_row job_process_options[] = {
    {"input", 'i', "FILE", option_text, SPEC(input), "standard input", "_INPUT|_STDINMODE"},
    {"output", 'o', "FILE", option_text, SPEC(output), "standard output; %j is the job's id", "_OUTPUT|_STDOUTMODE"},
    {"error", 'e', "FILE", option_text, SPEC(error), "standard error, if it goes elsewhere", "_ERROR|_STDERRMODE"},
    {"open-mode", 0, "MODE", job_set_open_mode, SPEC(append), "append to those files, or truncate", "_OPEN_MODE"},
    {"export", 0, "VARIABLES", option_text, FIELD(export), "ALL, NONE, NAME or NAME=VALUE, with commas",
     "_EXPORT|_EXPORT_ENV"},
    {"propagate", 0, "[LIMITS]", option_text, FIELD(propagate), "resource limits to pass on: ALL, NONE, STACK, ..."},
    {NULL},
};

const struct option_row job_batch_options[] = {
    {"array", 'a', "TASKS[%N]", option_text, SPEC(array), "submit an array, and run N at a time", "_ARRAY_INX"},
    {"requeue", 0, NULL, job_set_true, SPEC(requeue), "run again after a node failure or preemption", "_REQUEUE"},
    {"no-requeue", 0, NULL, job_set_false, SPEC(requeue), "never run again", "_NO_REQUEUE"},
    {"kill-on-invalid-dep", 0, "yes|no", job_set_yes_or_no, SPEC(kill_on_invalid_dependency),
     "cancel the job if its dependency fails"},
    {NULL},
};

static char *join_words(const char *first, char **words, arena *pool)
{
    g_autofree char *rest = g_strjoinv(" ", words);
    return arena_printf(pool, "%s%s%s", first, *words ? " " : "", rest);
}

static bool multiply_gpus(struct job_options *options, arena *pool, GError **err)
{
    const char *colon = strrchr(options->gpus_per_socket, ':');
    const char *digits = colon ? colon + 1 : options->gpus_per_socket;
    uint32_t each = 0;
    if (!number_parse_u32(digits, 1, UINT16_MAX, &each, err))
        return error_prefix(err, "Invalid --gpus-per-socket specification");
    options->gpus_per_node = arena_printf(pool, "gpu:%.*s%" G_GUINT64_FORMAT, (int)(digits - options->gpus_per_socket),
                                          options->gpus_per_socket, (uint64_t)each * options->spec.min_sockets);
    return true;
}

/* The controller places tasks and GPUs by the node. */
static bool count_by_node(struct job_options *options, arena *pool, GError **err)
{
    JobSpec *spec = &options->spec;
    if (options->gpus_per_socket && !spec->min_sockets)
        return error_set(err, ERR__BAD_INPUT, "--gpus-per-socket needs --sockets-per-node");
    uint64_t tasks = MIN((uint64_t)spec->tasks_per_socket * spec->min_sockets, INT32_MAX);
    if (tasks > 0 && !spec->has_tasks_per_node && !spec->has_tasks)
        PB_SET(spec, tasks_per_node, (uint32_t)tasks);
    return !options->gpus_per_socket || multiply_gpus(options, pool, err);
}

JobSpec *job_options_finish(struct job_options *options, char **arguments, arena *pool, GError **err)
{
    enum {
        MAX_SUBMIT_LINE = 4096
    };
    JobSpec *spec = &options->spec;
    if (!count_by_node(options, pool, err))
        return NULL;
    if (spec->gres_per_node && g_ascii_strcasecmp(spec->gres_per_node, "none") == 0)
        spec->gres_per_node = "";
    if (options->gpus_per_node && spec->gres_per_node && *spec->gres_per_node)
        spec->gres_per_node = arena_printf(pool, "%s,%s", spec->gres_per_node, options->gpus_per_node);
    else if (options->gpus_per_node)
        spec->gres_per_node = options->gpus_per_node;
    if (options->use_min_nodes)
        spec->max_nodes = spec->min_nodes;

    if (spec->work_dir)
        PB_SET(spec, work_dir_given, true);
    spec->submit_dir = arena_adopt(pool, g_get_current_dir());
    spec->work_dir =
        arena_adopt(pool, g_canonicalize_filename(spec->work_dir ? spec->work_dir : ".", spec->submit_dir));
    spec->submit_host = g_get_host_name();
    const char *line = join_words(g_get_prgname(), arguments, pool);
    spec->submit_line = arena_adopt(pool, g_utf8_make_valid(line, (gssize)MIN(strlen(line), MAX_SUBMIT_LINE)));
    return arena_copy(pool, spec, sizeof *spec);
}

bool job_option_set(JobSpec *spec, const char *name, const char *value, arena *pool, GError **err)
{
    static const struct option_syntax all = {
        .tables = {{job_resource_options}, {job_general_options}, {job_process_options}, {job_batch_options}}};
    EACH_OPTION (table, row, &all) {
        bool named = (size_t)option_name_length(row) == strlen(name) && g_str_has_prefix(row->name, name);
        if (named && row->offset < sizeof *spec)
            return row->set(&(struct option_use){row, value, spec, (char *)spec + row->offset, pool}, err);
    }
    return error_set(err, ERR__INTERNAL, "no field of a job is set by --%s", name);
}
