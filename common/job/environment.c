#include "common/job/environment.h"
#include "common/job/traits.h"

#include <string.h>

#include "common/base/pb.h"
#include "common/job/pattern.h"
#include "common/text/hostlist.h"

/* Names are written with this suffix. */
struct scope {
    variables *set;
    const char *suffix;
};

static void put(struct scope scope, const char *name, const char *value)
{
    g_autofree char *full_name = g_strconcat(name, scope.suffix, NULL);
    variables_set(scope.set, full_name, value);
}

static void put_number_if(struct scope scope, const char *name, bool applies, uint64_t value)
{
    g_autofree char *text = applies ? g_strdup_printf("%" G_GUINT64_FORMAT, value) : NULL;
    put(scope, name, text);
}

static void put_number(struct scope scope, const char *name, uint64_t value)
{
    put_number_if(scope, name, true, value);
}

#define PUT_FIELD(scope, name, message, field) put_number_if(scope, name, (message)->has_##field, (message)->field)

/* One field of each share, divided, with repeats folded: "4(x2),1". */
static char *fold_counts(NodeShare *const *shares, size_t count, size_t field, uint32_t divisor)
{
    GString *out = g_string_new(NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t value = G_STRUCT_MEMBER(uint32_t, shares[first], field) / divisor;
        while (end < count && G_STRUCT_MEMBER(uint32_t, shares[end], field) / divisor == value)
            end++;
        g_string_append_printf(out, "%s%u", first ? "," : "", value);
        if (end - first > 1)
            g_string_append_printf(out, "(x%zu)", end - first);
    }
    return g_string_free(out, false);
}

/* In a request such as "nic,gpu:a100:2", what follows "gpu:". */
static void put_gpu_request(struct scope scope, const char *name, const char *request)
{
    g_auto(GStrv) items = g_strsplit(request ? request : "", ",", -1);
    const char *wanted = NULL;
    for (char **item = items; *item; item++)
        if (g_str_has_prefix(*item, "gpu:"))
            wanted = *item + strlen("gpu:");
    put(scope, name, wanted);
}

static void put_placement(struct scope scope, const JobView *job)
{
    g_autofree char *cpus = fold_counts(job->shares, job->n_shares, offsetof(NodeShare, cpus), 1);
    put_number(scope, "SLURM_JOB_ID", job->id);
    put_number(scope, "SLURM_JOBID", job->id);
    put(scope, "SLURM_JOB_NAME", spec_owners_name(job->spec));
    put(scope, "SLURM_JOB_PARTITION", job->partition);
    put(scope, "SLURM_JOB_ACCOUNT", job->spec->account);
    put(scope, "SLURM_JOB_QOS", job->spec->qos);
    put(scope, "SLURM_JOB_RESERVATION", job->spec->reservation);
    put(scope, "SLURM_JOB_NODELIST", job->nodes);
    put(scope, "SLURM_NODELIST", job->nodes);
    put_number(scope, "SLURM_JOB_NUM_NODES", job->n_shares);
    put(scope, "SLURM_JOB_CPUS_PER_NODE", cpus);
}

/* As in Slurm, tasks per node or GPU without a number of tasks settle that number too. With neither, launchers such as
 * mpirun are told how many tasks would fit. */
static void put_options(struct scope scope, const JobView *job)
{
    const JobSpec *spec = job->spec;
    bool counted = spec->has_tasks || spec->has_tasks_per_node || spec->has_tasks_per_gpu;
    g_autofree char *tasks =
        counted ? fold_counts(job->shares, job->n_shares, offsetof(NodeShare, tasks), 1)
                : fold_counts(job->shares, job->n_shares, offsetof(NodeShare, cpus), MAX(spec->cpus_per_task, 1));
    uint64_t task_count =
        PB_GET(spec, tasks, spec->has_tasks_per_gpu ? job->task_count : spec->tasks_per_node * job->n_shares);
    put_number(scope, "SLURM_NNODES", job->n_shares);
    put(scope, "SLURM_TASKS_PER_NODE", tasks);
    put_number_if(scope, "SLURM_NTASKS", counted, task_count);
    put_number_if(scope, "SLURM_NPROCS", counted, task_count);
    PUT_FIELD(scope, "SLURM_NTASKS_PER_NODE", spec, tasks_per_node);
    PUT_FIELD(scope, "SLURM_NTASKS_PER_SOCKET", spec, tasks_per_socket);
    PUT_FIELD(scope, "SLURM_NTASKS_PER_CORE", spec, tasks_per_core);
    PUT_FIELD(scope, "SLURM_NTASKS_PER_GPU", spec, tasks_per_gpu);
    PUT_FIELD(scope, "SLURM_CPUS_PER_TASK", spec, cpus_per_task);
    PUT_FIELD(scope, "SLURM_CPUS_PER_GPU", spec, cpus_per_gpu);
    PUT_FIELD(scope, "SLURM_THREADS_PER_CORE", spec, threads_per_core);
    PUT_FIELD(scope, "SLURM_MEM_PER_NODE", spec, mem_per_node);
    PUT_FIELD(scope, "SLURM_MEM_PER_CPU", spec, mem_per_cpu);
    PUT_FIELD(scope, "SLURM_MEM_PER_GPU", spec, mem_per_gpu);
    put_number_if(scope, "SLURM_OVERCOMMIT", spec->overcommit, 1);
    put(scope, "SLURM_DISTRIBUTION", spec->distribution);
    put(scope, "SLURM_JOB_DEPENDENCY", spec->dependency);
    put_gpu_request(scope, "SLURM_GPUS", spec->gres_per_job);
    put_gpu_request(scope, "SLURM_GPUS_PER_NODE", spec->gres_per_node);
    put_gpu_request(scope, "SLURM_GPUS_PER_TASK", spec->gres_per_task);
}

static void put_array(struct scope scope, const ArrayView *array)
{
    static const ArrayView none = ARRAY_VIEW__INIT;
    const ArrayView *view = array ? array : &none;
    put_number_if(scope, "SLURM_ARRAY_JOB_ID", array != NULL, view->id);
    put_number_if(scope, "SLURM_ARRAY_TASK_STEP", array != NULL, PB_GET(view, step, 1));
    PUT_FIELD(scope, "SLURM_ARRAY_TASK_ID", view, task);
    PUT_FIELD(scope, "SLURM_ARRAY_TASK_COUNT", view, count);
    PUT_FIELD(scope, "SLURM_ARRAY_TASK_MIN", view, min);
    PUT_FIELD(scope, "SLURM_ARRAY_TASK_MAX", view, max);
}

void environment_add_placement(variables *set, const JobView *job)
{
    struct scope scope = {set, ""};
    put_placement(scope, job);
    put_array(scope, job->array);
    put(scope, "SLURM_CLUSTER_NAME", job->cluster);
    put(scope, "SLURM_JOB_USER", job->user);
    put_number(scope, "SLURM_JOB_UID", job->uid);
    put_number(scope, "SLURM_JOB_GID", job->gid);
    put(scope, "SLURM_SUBMIT_DIR", job->spec->submit_dir);
    put(scope, "SLURM_SUBMIT_HOST", job->spec->submit_host);
    put_number_if(scope, "SLURM_RESTART_COUNT", job->run > 0, job->run);
    PUT_FIELD(scope, "SLURM_JOB_START_TIME", job, start_time);
    PUT_FIELD(scope, "SLURM_JOB_END_TIME", job, end_time);
    put(scope, "DW_JOB_STRIPED", NULL);
    for (size_t i = 0; i < job->n_buffer_paths; i++) {
        g_autofree char *assignment = g_strconcat("DW_", job->buffer_paths[i], NULL);
        variables_add_list(set, (char *[]){assignment, NULL});
    }
}

void environment_add_script_details(variables *set, const JobView *job)
{
    g_autofree char *output = job->is_batch ? pattern_job_output(job) : NULL;
    g_autofree char *error = job->is_batch ? pattern_job_error(job) : NULL;
    variables_set_number(set, "SLURM_UID", job->uid);
    variables_set(set, "SLURM_JOB_GROUP", job->group);
    variables_set(set, "SLURM_JOB_COMMENT", job->spec->comment);
    variables_set(set, "SLURM_JOB_CONSTRAINTS", job->spec->features);
    variables_set(set, "SLURM_JOB_WORK_DIR", job->spec->work_dir);
    variables_set(set, "SLURM_JOB_STDOUT", output);
    variables_set(set, "SLURM_JOB_STDERR", error);
}

static void put_component(variables *set, const char *spelling, size_t index, const JobView *job)
{
    g_autofree char *suffix = g_strdup_printf("_%s_GROUP_%zu", spelling, index);
    put_placement((struct scope){set, suffix}, job);
    put_options((struct scope){set, suffix}, job);
}

void environment_add_job(variables *set, JobView *const *components, size_t count)
{
    static const char *const of_an_outer_step[] = {
        "SLURM_STEP_ID",        "SLURM_STEPID",         "SLURM_STEP_NODELIST",
        "SLURM_STEP_NUM_NODES", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE",
    };
    struct scope scope = {set, ""};
    for (size_t i = 0; i < G_N_ELEMENTS(of_an_outer_step); i++)
        put(scope, of_an_outer_step[i], NULL);
    environment_add_placement(set, components[0]);
    put_options(scope, components[0]);
    put_number_if(scope, "SLURM_HET_SIZE", count > 1, count);
    put_number_if(scope, "SLURM_PACK_SIZE", count > 1, count);
    for (size_t i = 0; count > 1 && i < count; i++) {
        put_component(set, "HET", i, components[i]);
        put_component(set, "PACK", i, components[i]);
    }
}

void environment_add_step(variables *set, StepView *const *components, size_t count, const StepView *own)
{
    g_autoptr(GPtrArray) shares = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    uint64_t task_count = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < components[i]->n_shares; j++) {
            g_ptr_array_add(shares, components[i]->shares[j]);
            g_ptr_array_add(names, (void *)components[i]->shares[j]->node);
            task_count += components[i]->shares[j]->tasks;
        }
    }
    g_autofree char *nodes = hostlist_fold(names);
    g_autofree char *tasks = fold_counts((NodeShare **)shares->pdata, shares->len, offsetof(NodeShare, tasks), 1);

    struct scope scope = {set, ""};
    put_number(scope, "SLURM_STEP_ID", own->id);
    put_number(scope, "SLURM_STEPID", own->id);
    put(scope, "SLURM_STEP_NODELIST", nodes);
    put_number(scope, "SLURM_STEP_NUM_NODES", shares->len);
    put_number(scope, "SLURM_NNODES", shares->len);
    put_number(scope, "SLURM_STEP_NUM_TASKS", task_count);
    put_number(scope, "SLURM_NTASKS", task_count);
    put_number(scope, "SLURM_NPROCS", task_count);
    put(scope, "SLURM_STEP_TASKS_PER_NODE", tasks);
    put(scope, "SLURM_TASKS_PER_NODE", tasks);
    if (own->spec && own->spec->has_cpus_per_task)
        put_number(scope, "SLURM_CPUS_PER_TASK", own->spec->cpus_per_task);
    if (own->spec && own->spec->distribution)
        put(scope, "SLURM_DISTRIBUTION", own->spec->distribution);
}

char *environment_gpu_list(const NodeShare *share)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < share->n_gres; i++)
        for (size_t j = 0; strcmp(share->gres[i]->name, "gpu") == 0 && j < share->gres[i]->n_indexes; j++)
            g_string_append_printf(out, "%s%u", out->len ? "," : "", share->gres[i]->indexes[j]);
    return g_string_free(out, out->len == 0);
}

void environment_add_node(variables *set, const NodeShare *share)
{
    struct scope scope = {set, ""};
    g_autofree char *gpus = environment_gpu_list(share);
    uint64_t gpu_count = 0;
    for (size_t i = 0; i < share->n_gres; i++)
        if (strcmp(share->gres[i]->name, "gpu") == 0)
            gpu_count += share->gres[i]->count;
    put(scope, "SLURMD_NODENAME", share->node);
    put(scope, "SLURM_TOPOLOGY_ADDR", share->node);
    put(scope, "SLURM_TOPOLOGY_ADDR_PATTERN", "node");
    put_number(scope, "SLURM_CPUS_ON_NODE", share->cpus);
    put_number_if(scope, "SLURM_GPUS_ON_NODE", gpu_count > 0, gpu_count);
    put(scope, "CUDA_VISIBLE_DEVICES", gpus);
    put(scope, "ROCR_VISIBLE_DEVICES", gpus);
    put(scope, "GPU_DEVICE_ORDINAL", gpus);
}
