#include "cluster/admit/admit.h"

#include <string.h>

#include "cluster/admit/suggest.h"
#include "cluster/base/part.h"
#include "cluster/job/place.h"
#include "cluster/job/spec.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/access.h"
#include "cluster/select/gres.h"
#include "common/base/limits.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"
#include "common/text/printable.h"

enum {
    MAX_LIST_ITEMS = 256,
    MAX_NAME_BYTES = 1024,
    MAX_RECIPIENT_BYTES = 1024,
};

struct admission {
    struct core *core;
    const Caller *caller;
    const Caller *owner;
    const char *payer;
    const char *last_partitions; /* before an edit */
    JobSpec spec;
    GPtrArray *partitions;
    arena *pool;
};

static const int64_t YEAR_10000 = 253402300800;

static bool check_length(const char *what, const char *list, GError **err)
{
    size_t commas = 0;
    for (; list && *list; list++)
        commas += *list == ',';
    return commas < MAX_LIST_ITEMS ||
           error_set(err, ERR__TOO_LARGE, "a job may list at most %d %s", MAX_LIST_ITEMS, what);
}

bool admit_mail_user(const JobSpec *spec, GError **err)
{
    const char *text = spec->mail_types && *spec->mail_types && spec->mail_user ? spec->mail_user : "";
    if (strlen(text) > MAX_RECIPIENT_BYTES)
        return error_set(err, ERR__TOO_LARGE, "--mail-user may take at most %d bytes", MAX_RECIPIENT_BYTES);
    for (const char *at = text; *at; at++) {
        bool follows_word = at > text && (g_ascii_isalnum(at[-1]) || strchr("-+_", at[-1]));
        if (!g_ascii_iscntrl(*at) && !strchr(" |/`\\", *at) && (follows_word || !strchr("-+~.", *at)))
            continue;
        g_autofree char *shown = printable_copy(text);
        return error_set(err, ERR__BAD_INPUT, "--mail-user \"%s\" is not an address, or a list of them with commas",
                         shown);
    }
    return true;
}

bool admit_total_size(const struct job *job, GError **err)
{
    size_t bytes = 0;
    for (size_t i = 0; job->component_count > 1 && i < job->component_count; i++)
        bytes += spec_size(job->components[i].spec);
    return bytes <= MAX_ALL_SPECS_BYTES ||
           error_set(err, ERR__TOO_LARGE, "the options of all a job's components may take at most %d bytes",
                     MAX_ALL_SPECS_BYTES);
}

static bool check_name(const char *what, const char *name, GError **err)
{
    return !name || strlen(name) <= MAX_NAME_BYTES ||
           error_set(err, ERR__TOO_LARGE, "the name of %s may take at most %d bytes", what, MAX_NAME_BYTES);
}

bool admit_form(const JobSpec *spec, GError **err)
{
    if (job_spec__get_packed_size(spec) > MAX_SPEC_BYTES)
        return error_set(err, ERR__TOO_LARGE, "a job's options may take at most %d bytes", MAX_SPEC_BYTES);
    if (spec->has_mem_per_node + spec->has_mem_per_cpu + spec->has_mem_per_gpu > 1)
        return error_set(err, ERR__BAD_INPUT, "memory may be given for each node, CPU or GPU, but only for one");
    if (MIN(spec->begin_time, spec->deadline) < 0 || MAX(spec->begin_time, spec->deadline) >= YEAR_10000)
        return error_set(err, ERR__BAD_INPUT, "a begin time or deadline must lie between the years 1970 and 9999");
    return check_name("an account", spec->account, err) && check_name("a QOS", spec->qos, err) &&
           check_name("a wckey", spec->wckey, err) && admit_mail_user(spec, err) &&
           check_length("partitions", spec->partition, err) && check_length("licences", spec->licenses, err) &&
           check_length("clusters", spec->clusters, err) &&
           check_length("cluster features", spec->cluster_features, err);
}

static bool accepts_jobs(const struct partition_conf *partition)
{
    return partition->state != PARTITION_CONF_DRAIN && partition->state != PARTITION_CONF_INACTIVE;
}

/* The first along its chain of Alternates that accepts jobs, or else itself. The chain may be a circle. */
static struct partition *follow_alternates(const struct machine *machine, struct partition *named)
{
    struct partition *next = named;
    for (size_t hops = 0; next && hops < machine->partitions->len; hops++) {
        if (accepts_jobs(next->conf))
            return next;
        next = next->conf->alternate ? machine_partition(machine, next->conf->alternate) : NULL;
    }
    return named;
}

static void take_alternates(struct admission *admission)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool has_moved = false;
    for (size_t i = 0; i < admission->partitions->len; i++) {
        struct partition *taker = follow_alternates(admission->core->machine, admission->partitions->pdata[i]);
        has_moved |= taker != admission->partitions->pdata[i];
        admission->partitions->pdata[i] = taker;
        g_ptr_array_add(names, (void *)taker->conf->name);
    }
    if (has_moved)
        admission->spec.partition = arena_adopt(admission->pool, list_join(names));
}

static bool find_partitions(struct admission *admission, GError **err)
{
    const struct machine *machine = admission->core->machine;
    const struct reservation *reservation = calendar_find(admission->core, admission->spec.reservation);
    if (!admission->spec.partition && reservation)
        admission->spec.partition = reservation->record->partition;
    if (!admission->spec.partition && machine_default_partition(machine))
        admission->spec.partition = machine_default_partition(machine)->conf->name;
    g_autoptr(GPtrArray) names = list_split(admission->spec.partition);
    if (names->len == 0)
        return error_set(err, ERR__INVALID_PARTITION, "no partition is named, and the cluster has no default one");
    EACH_ITEM (const char, name, names) {
        struct partition *partition = machine_partition(machine, name);
        if (!partition) {
            error_set(err, ERR__INVALID_PARTITION, "cluster \"%s\" has no partition \"%s\"", admission->core->name,
                      name);
            return suggest_partition(admission->core, admission->caller, name, err);
        }
        g_ptr_array_add(admission->partitions, partition);
    }
    take_alternates(admission);
    return true;
}

static bool from_allowed_host(const char *host, const char *allowed)
{
    if (!allowed)
        return true;
    g_autoptr(GPtrArray) names = hostlist_expand(allowed, NULL);
    return names && host && g_ptr_array_find_with_equal_func(names, host, g_str_equal, NULL);
}

/* Those who oversee a job can always manage it in the partitions that it has been let into. */
static bool check_owner(const struct admission *admission, const struct partition *chosen, GError **err)
{
    const struct partition_conf *partition = chosen->conf;
    const bool is_in = list_contains(admission->last_partitions, partition->name);
    if (admission->owner->is_site_admin || (is_in && admission->caller->uid != admission->owner->uid))
        return true;
    if (partition->root_only && !admission->caller->is_site_admin)
        return error_set(err, ERR__DENIED, "partition \"%s\" is for root only", partition->name);
    if (!partition_admits_groups(chosen, admission->owner))
        return error_set(err, ERR__DENIED, "user's group not permitted to use partition \"%s\"", partition->name);
    if (!is_in && !from_allowed_host(admission->owner->host, partition->alloc_nodes))
        return error_set(err, ERR__DENIED, "partition \"%s\" takes jobs only from %s", partition->name,
                         partition->alloc_nodes);
    return true;
}

static bool check_access(const struct admission *admission, const struct partition *chosen, GError **err)
{
    const struct partition_conf *partition = chosen->conf;
    const char *name = partition->name;
    if (!accepts_jobs(partition))
        return error_set(err, ERR__PARTITION_UNAVAILABLE, "partition \"%s\" takes no new jobs", name);
    if (g_str_equal(admission->owner->user, "root") &&
        (partition->disable_root_jobs || admission->core->conf->disable_root_jobs))
        return error_set(err, ERR__DENIED, "root may not run jobs in partition \"%s\"", name);
    if (partition->requires_reservation && !admission->spec.reservation)
        return error_set(err, ERR__DENIED, "partition \"%s\" needs a reservation", name);
    return check_owner(admission, chosen, err);
}

static bool complete_policy(struct admission *admission, GError **err)
{
    EACH_ITEM (const struct partition, partition, admission->partitions)
        if (!check_access(admission, partition, err) ||
            !policy_complete(admission->core, admission->payer, partition, &admission->spec, admission->pool, err))
            return suggest_policy(admission->core, admission->caller, admission->payer, &admission->spec, err);
    return true;
}

/* The least that any of its partitions gives, and no more than the association and QOS, if they have set it. */
static void default_time_limit(struct admission *admission)
{
    JobSpec *spec = &admission->spec;
    uint32_t limit = PB_GET(spec, time_limit, UNLIMITED);
    EACH_ITEM (const struct partition, partition, admission->partitions)
        limit = MIN(MIN(limit, partition->conf->max_time),
                    partition->conf->default_time ? partition->conf->default_time : UNLIMITED);
    PB_SET(spec, time_limit, limit);
    if (spec->deadline && !spec->has_time_min)
        PB_SET(spec, time_min, 1);
}

static bool complete_time(struct admission *admission, bool limit_was_given, GError **err)
{
    JobSpec *spec = &admission->spec;
    if (!limit_was_given)
        default_time_limit(admission);
    if (spec->time_limit == 0)
        spec->time_limit = UNLIMITED;
    if (spec->has_time_min && spec->time_min > spec->time_limit)
        return error_set(err, ERR__INVALID_TIME_LIMIT, "the least time, %u minutes, exceeds the limit of %u",
                         spec->time_min, spec->time_limit);
    if (job_last_start(spec) < MAX(admission->core->now, spec->begin_time))
        return error_set(err, ERR__INVALID_TIME_LIMIT, "the job cannot end by its deadline");
    return true;
}

/* An update may have taken away the GPUs that an earlier admission gave memory for. */
static void default_gpu_memory(const struct conf *conf, const struct partition_conf *partition, JobSpec *spec)
{
    uint64_t usual = partition->gpu_defaults.memory.megabytes;
    usual = usual ? usual : conf->gpu_defaults.memory.megabytes;
    if (!usual || spec->has_mem_per_node || spec->has_mem_per_cpu || PB_GET(spec, mem_per_gpu, usual) != usual)
        return;
    spec->has_mem_per_gpu = gres_wants_gpus(conf, spec);
    spec->mem_per_gpu = spec->has_mem_per_gpu ? usual : 0;
}

static bool complete_memory(struct admission *admission, GError **err)
{
    const struct conf *conf = admission->core->conf;
    const struct partition_conf *partition = ((const struct partition *)admission->partitions->pdata[0])->conf;
    struct memory_setting usual =
        partition->default_memory.megabytes ? partition->default_memory : conf->default_memory;
    struct memory_setting most = partition->max_memory.megabytes ? partition->max_memory : conf->max_memory;
    JobSpec *spec = &admission->spec;
    if (spec->has_mem_per_cpu && spec->mem_per_cpu == 0) {
        spec->has_mem_per_cpu = false;
        PB_SET(spec, mem_per_node, 0);
    }
    default_gpu_memory(conf, partition, spec);
    if (!spec->has_mem_per_node && !spec->has_mem_per_cpu && !spec->has_mem_per_gpu) {
        usual = usual.megabytes ? usual : most;
        if (usual.megabytes && usual.per_cpu)
            PB_SET(spec, mem_per_cpu, usual.megabytes);
        else if (usual.megabytes || conf->select_parameters & SELECT_MEMORY)
            PB_SET(spec, mem_per_node, usual.megabytes);
    }
    if (most.megabytes && !most.per_cpu && spec->has_mem_per_node && spec->mem_per_node == 0)
        spec->mem_per_node = most.megabytes;
    if (most.megabytes && !most.per_cpu &&
        MAX(spec->mem_per_node, MAX(spec->mem_per_cpu, spec->mem_per_gpu)) > most.megabytes)
        return error_set(err, ERR__NODE_CONFIGURATION,
                         "partition \"%s\" gives a job at most %" G_GUINT64_FORMAT "M on a node", partition->name,
                         most.megabytes);
    return true;
}

const char *partition_limit_reason(const struct core *core, const struct spec *spec, const struct partition *partition,
                                   GError **err)
{
    const struct partition_conf *limits = partition->conf;
    const JobSpec *asked = spec->message;
    uint32_t minutes = PB_GET(asked, time_min, asked->time_limit);
    if (minutes > limits->max_time && !policy_qos_has_flag(core, asked, "PartitionTimeLimit")) {
        error_set(err, ERR__INVALID_TIME_LIMIT, "partition \"%s\" allows at most %u minutes", limits->name,
                  limits->max_time);
        return "PartitionTimeLimit";
    }
    size_t nodes = spec->shape->least->n_shares;
    if ((nodes > limits->max_nodes && !policy_qos_has_flag(core, asked, "PartitionMaxNodes")) ||
        (nodes < limits->min_nodes && !policy_qos_has_flag(core, asked, "PartitionMinNodes"))) {
        error_set(err, ERR__INVALID_NODE_COUNT, "partition \"%s\" does not allow jobs of %zu nodes", limits->name,
                  nodes);
        return "PartitionNodeLimit";
    }
    return NULL;
}

/* Unless EnforcePartLimits says otherwise, a job that is past a partition's limits waits for them to change. */
static bool check_partition_limits(const struct admission *admission, const struct spec *spec, GError **err)
{
    enum partition_limits enforce = admission->core->conf->enforce_partition_limits;
    g_autoptr(GError) refusal = NULL;
    size_t refusals = 0;
    EACH_ITEM (const struct partition, partition, admission->partitions)
        refusals += partition_limit_reason(admission->core, spec, partition, refusal ? NULL : &refusal) != NULL;
    size_t too_many = enforce == PARTITION_LIMITS_ALL ? 1 : admission->partitions->len;
    if (enforce == PARTITION_LIMITS_NO || refusals < too_many)
        return true;
    g_propagate_error(err, g_steal_pointer(&refusal));
    return false;
}

static void default_tasks_per_core(const struct conf *conf, JobSpec *spec)
{
    if (conf->select_parameters & SELECT_ONE_TASK_PER_CORE && !spec->has_tasks_per_core && !spec->overcommit)
        PB_SET(spec, tasks_per_core, 1);
}

static struct spec *admit(struct admission admission, GError **err)
{
    struct core *core = admission.core;
    g_autoptr(arena) pool G_GNUC_UNUSED = admission.pool = arena_new();
    g_autoptr(GPtrArray) partitions G_GNUC_UNUSED = admission.partitions = g_ptr_array_new();
    const bool has_time_limit = admission.spec.has_time_limit;
    if (!admission.spec.work_dir)
        admission.spec.work_dir = admission.owner->home;
    default_tasks_per_core(core->conf, &admission.spec);
    if (!admit_form(&admission.spec, err) || !find_partitions(&admission, err) || !complete_policy(&admission, err) ||
        !reservation_check_job(core, caller_person(admission.owner), &admission.spec, err) ||
        !complete_time(&admission, has_time_limit, err) || !complete_memory(&admission, err))
        return NULL;
    struct spec *spec = spec_acquire(core, &admission.spec, err);
    if (spec && !check_partition_limits(&admission, spec, err)) {
        spec_release(core, spec);
        return NULL;
    }
    return spec;
}

struct spec *admit_spec(struct core *core, const Caller *owner, const JobSpec *asked, GError **err)
{
    if (!policy_check_guest(core, owner, owner->user, err))
        return NULL;
    return admit((struct admission){core, owner, owner, caller_person(owner), NULL, *asked}, err);
}

struct spec *admit_edit(struct core *core, const Caller *editor, const struct job *job, size_t component,
                        const JobSpec *edited, GError **err)
{
    Caller owner = job_runs_as(job, editor) ? *editor : *job->owner;
    owner.host = job->owner->host;
    owner.person = job_owner(job);
    const char *partitions = job->components[component].spec->message->partition;
    return admit((struct admission){core, editor, &owner, job->status.user, partitions, *edited}, err);
}

static bool components_fit_together(const struct core *core, const struct job *job)
{
    g_autoptr(arena) pool = arena_new();
    const struct machine *machine = core->machine;
    g_autoptr(bitmap) all = bitmap_new(machine->node_count);
    bitmap_set_all(all);
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions)
        if (place_job(job, (struct search){machine, NULL, partition, NULL, all, .fewest_nodes = true}, pool))
            return true;
    return false;
}

bool admit_job(struct core *core, const struct job *job, uint32_t count, GError **err)
{
    for (size_t i = 0; i < job->component_count; i++)
        if (!job->components[i].spec->shape)
            return error_set(err, ERR__NODE_CONFIGURATION, "component %zu can no longer run on this cluster", i);
    if (job->component_count > 1 && !components_fit_together(core, job))
        return error_set(err, ERR__NODE_CONFIGURATION, "the job's %zu components cannot all have nodes of their own",
                         job->component_count);
    return policy_admit(core, job, count, err) && allocation_admit(core, job, err);
}

/* slurm.conf may have changed since the job was admitted. */
static const char *find_obstacle(struct core *core G_GNUC_UNUSED, const struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++)
        if (!job->components[i].spec->shape)
            return "BadConstraints";
    return NULL;
}

const struct part admit_part = {
    .obstacle = find_obstacle,
};
