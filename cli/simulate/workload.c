#include "cli/simulate/workload.h"

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/policy/names.h"

enum {
    DEFAULT_START_TIME = 946684800, /* 2000-01-01, for a trace that does not say when it begins */
    MAX_MEMBERS = 63,
};

const char *workload_skip_reason(const struct swf_job *job)
{
    if (job->run_time == SWF_UNKNOWN)
        return "the trace has no run time for it";
    return swf_processors(job) > 0 ? NULL : "the trace has no count of processors for it";
}

static const char *name_of(char kind, int64_t number)
{
    g_autofree char *name = g_strdup_printf("%c%" G_GINT64_FORMAT, kind, number);
    return g_intern_string(number == SWF_UNKNOWN ? "unknown" : name);
}

const char *workload_account(const struct swf_job *job)
{
    return name_of('g', job->group);
}

/* A job that ran past what it asked for was let do so, and so it is here. */
static JobSpec *describe_request(const struct swf_job *job, const char *partition, arena *pool)
{
    JobSpec *spec = PB_NEW(pool, job_spec);
    spec->account = workload_account(job);
    spec->partition = partition;
    PB_SET(spec, tasks, swf_processors(job));
    PB_SET(spec, time_limit, MAX(1, (MAX(job->requested_time, job->run_time) + 59) / 60));
    if (job->requested_memory > 0)
        PB_SET(spec, mem_per_cpu, (job->requested_memory + 1023) / 1024);
    return spec;
}

static void add_jobs(struct workload *workload, const swf_trace *trace, struct workload_options options, arena *pool)
{
    workload->jobs = ARENA_NEW(pool, SimulatedJob *, trace->jobs->len);
    for (size_t i = 0; i < trace->jobs->len; i++) {
        const struct swf_job *written = &g_array_index(trace->jobs, struct swf_job, i);
        if (workload_skip_reason(written))
            continue;
        SimulatedJob *job = workload->jobs[i] = PB_NEW(pool, simulated_job);
        job->spec = describe_request(written, options.partition, pool);
        job->user = name_of('u', written->user);
        job->home = MAX(0, written->user);
        job->submit_time = (trace->start_time > 0 ? trace->start_time : DEFAULT_START_TIME) +
                           (int64_t)((double)written->submit_time / options.load);
        job->run_seconds = written->run_time;
        PB_ADD(pool, &workload->plan, jobs, job);
    }
}

static uint32_t require_association(Policy *policy, GHashTable *known, struct policy_names names, uint32_t parent,
                                    arena *pool)
{
    Association *association = g_hash_table_lookup(known, &names);
    if (association)
        return association->id;
    association = PB_NEW(pool, association);
    association->id = policy->n_associations + 1;
    association->has_parent = parent != 0;
    association->parent = parent;
    association->account = names.account;
    association->user = names.user;
    association->limits = PB_NEW(pool, limits);
    PB_SET(association, shares, 1);
    PB_ADD(pool, association, qos, policy->qos[0]->name);
    PB_ADD(pool, policy, associations, association);
    g_hash_table_insert(known, arena_copy(pool, &names, sizeof names), association);
    return association->id;
}

static Policy *make_policy(const Simulation *plan, arena *pool)
{
    g_autoptr(GHashTable) known = g_hash_table_new(policy_names_hash, policy_names_equal);
    Policy *policy = PB_NEW(pool, policy);
    policy->version = PB_NEW(pool, position);
    PB_ADD(pool, policy, qos, PB_NEW(pool, qos));
    policy->qos[0]->name = "normal";
    policy->qos[0]->limits = PB_NEW(pool, limits);
    uint32_t root = require_association(policy, known, (struct policy_names){"root"}, 0, pool);
    for (size_t i = 0; i < plan->n_jobs; i++) {
        const char *account = plan->jobs[i]->spec->account;
        uint32_t parent = require_association(policy, known, (struct policy_names){account}, root, pool);
        require_association(policy, known, (struct policy_names){account, plan->jobs[i]->user}, parent, pool);
    }
    return policy;
}

static bool add_cluster(struct workload *workload, const char *path, Policy *shared, arena *pool, GError **err)
{
    g_autoptr(slurm_conf) conf = conf_load_source((struct conf_source){path, .relocated = true}, err);
    if (!conf || !findings_check(conf->findings, FINDING_UNKNOWN, err))
        return false;
    if (shared->n_members == MAX_MEMBERS)
        return error_set(err, ERR__TOO_LARGE, "a federation has at most %d clusters", MAX_MEMBERS);
    EACH_ITEM (const struct node_conf, node, conf->nodes)
        workload->cpus += node->state == NODE_CONF_UNKNOWN ? node->cpus : 0;

    Member *member = PB_NEW(pool, member);
    member->cluster = arena_strdup(pool, conf->cluster_name);
    member->number = shared->n_members + 1;
    PB_ADD(pool, shared, members, member);
    SimulatedCluster *cluster = PB_NEW(pool, simulated_cluster);
    cluster->conf_path = path;
    PB_ADD(pool, &workload->plan, clusters, cluster);
    return true;
}

struct workload *workload_new(const swf_trace *trace, char *const *conf_paths, struct workload_options options,
                              arena *pool, GError **err)
{
    struct workload *workload = ARENA_NEW(pool, struct workload, 1);
    simulation__init(&workload->plan);
    add_jobs(workload, trace, options, pool);
    Policy *shared = make_policy(&workload->plan, pool);
    for (; *conf_paths; conf_paths++)
        if (!add_cluster(workload, *conf_paths, shared, pool, err))
            return NULL;
    for (size_t i = 0; i < shared->n_members; i++) {
        Policy *own = workload->plan.clusters[i]->policy = arena_copy(pool, shared, sizeof *shared);
        own->cluster = shared->members[i]->cluster;
        own->n_members = shared->n_members > 1 ? shared->n_members : 0;
        own->federation = own->n_members ? "simulated" : NULL;
    }
    return workload;
}
