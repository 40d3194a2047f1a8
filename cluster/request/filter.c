#include "cluster/request/filter.h"

#include "cluster/federation/received_offer.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "cluster/select/shape.h"
#include "common/text/indexset.h"
#include "common/text/list.h"

enum {
    MAX_FILTER_VALUES = 4096, /* each is compared with every job */
    /* What naming jobs may cost, in words of memory: enough for all the tasks of the largest array. */
    MAX_NAMING_COST = 32 << 20,
};

struct selection {
    const struct core *core;
    const Caller *caller;
    const JobFilter *filter;
    GPtrArray *unknown;
    GPtrArray *task_sets;
    GHashTable *nodes; /* the filter's, as a set */

    /* If the filter names jobs, these are the candidates; otherwise every job is, in turn. */
    GArray *named;
    size_t next_named;
    size_t task_cost;
    GTreeNode *at;
    struct match current;
};

static void name_job(selection *found, struct job *job, const JobRef *ref, const bitmap *tasks)
{
    if (!policy_may_see(found->core, found->caller, job))
        return;
    /* A component is named by its number after the first one's id, or by its own id. */
    size_t only = ref->has_component                                ? ref->component
                  : job->array || (job->guest && job->guest->array) ? 0
                                                                    : ref->id - job_id(job);
    bool whole = !ref->has_component && only == 0;
    for (size_t i = 0; i < job->component_count; i++) {
        struct match match = {job, i, ref, tasks};
        if (whole || i == only)
            g_array_append_val(found->named, match);
    }
}

static bitmap *parse_tasks(selection *found, const JobRef *ref, GError **err)
{
    bitmap *tasks = indexset_parse(ref->tasks, INDEXSET_LIMIT, err);
    if (tasks)
        found->task_cost += bitmap_size(tasks) / 64 + bitmap_count(tasks);
    return tasks;
}

static bool name_tasks(selection *found, const struct array *array, const JobRef *ref, GError **err)
{
    bitmap *tasks = parse_tasks(found, ref, err);
    if (!tasks)
        return false;
    g_ptr_array_add(found->task_sets, tasks);
    bitmap_and(tasks, array->tasks);
    EACH_BIT (task, tasks) {
        if (bitmap_test(array->waiting, task))
            continue;
        bitmap_clear(tasks, task);
        if (array_task_job(array, task))
            name_job(found, array_task_job(array, task), ref, NULL);
    }
    if (!bitmap_is_empty(tasks))
        name_job(found, array->remainder, ref, tasks);
    return true;
}

/* Of another cluster's array, only some tasks are here, and nothing but their own views says which. */
static bool name_guests(selection *found, const struct core *core, const JobRef *ref, GError **err)
{
    g_autoptr(bitmap) tasks = ref->tasks ? parse_tasks(found, ref, err) : NULL;
    if (ref->tasks && !tasks)
        return false;
    g_autoptr(GPtrArray) guests = guests_of_array(core, ref->id);
    EACH_ITEM (struct job, job, guests)
        if (!tasks || bitmap_test(tasks, job->guest->array->task))
            name_job(found, job, ref, NULL);
    struct job *single = guests->len || tasks ? NULL : jobs_find(core, ref->id);
    if (single)
        name_job(found, single, ref, NULL);
    struct job *offer =
        found->filter->scope == JOB_FILTER__SCOPE__WITH_OFFERS ? received_offer_find(core, ref->id) : NULL;
    if (offer)
        name_job(found, offer, ref, NULL);
    return true;
}

static bool name_ref(selection *found, const struct core *core, const JobRef *ref, GError **err)
{
    if (members_origin(core, ref->id))
        return name_guests(found, core, ref, err);
    const struct array *array = array_find(core, ref->id);
    if (array && ref->tasks)
        return name_tasks(found, array, ref, err);
    if (array) {
        g_autoptr(GPtrArray) jobs = array_jobs(array);
        EACH_ITEM (struct job, job, jobs)
            name_job(found, job, ref, NULL);
    } else if (!ref->tasks && jobs_find(core, ref->id)) {
        name_job(found, jobs_find(core, ref->id), ref, NULL);
    }
    return true;
}

static int compare_matches(const void *left, const void *right)
{
    const struct match *one = left, *other = right;
    if (one->job != other->job)
        return one->job->status.serial < other->job->status.serial ? -1 : 1;
    return (one->component > other->component) - (one->component < other->component);
}

static bool name_all(selection *found, const struct core *core, uint64_t after, GError **err)
{
    found->named = g_array_new(false, false, sizeof(struct match));
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (size_t i = 0; i < found->filter->n_jobs; i++) {
        const JobRef *ref = found->filter->jobs[i];
        size_t before = found->named->len;
        if (!g_hash_table_add(seen, pb_pack(ref)))
            continue;
        if (!name_ref(found, core, ref, err))
            return false;
        if (found->task_cost + found->named->len * sizeof(struct match) / sizeof(void *) > MAX_NAMING_COST)
            return error_set(err, ERR__TOO_LARGE, "too many array tasks are named: name each once, in ranges");
        if (found->named->len == before)
            g_ptr_array_add(found->unknown, (void *)ref);
    }
    g_array_sort(found->named, compare_matches);
    while (found->next_named < found->named->len &&
           g_array_index(found->named, struct match, found->next_named).job->status.serial <= after)
        found->next_named++;
    return true;
}

static bool check_size(const JobFilter *filter, GError **err)
{
    size_t values = filter->n_users + filter->n_accounts + filter->n_partitions + filter->n_names + filter->n_qos +
                    filter->n_states + filter->n_reservations + filter->n_licenses + filter->n_wckeys;
    return values <= MAX_FILTER_VALUES ||
           error_set(err, ERR__TOO_LARGE, "jobs may be chosen by at most %d names, not %zu", MAX_FILTER_VALUES, values);
}

selection *selection_new(const struct core *core, const Caller *caller, const JobFilter *filter, uint64_t after,
                         GError **err)
{
    if (!check_size(filter, err))
        return NULL;
    g_autoptr(selection) found = g_new0(selection, 1);
    found->core = core;
    found->caller = caller;
    found->filter = filter;
    found->unknown = g_ptr_array_new();
    found->task_sets = g_ptr_array_new_with_free_func((GDestroyNotify)bitmap_free);
    found->nodes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < filter->n_nodes; i++)
        g_hash_table_add(found->nodes, (void *)filter->nodes[i]);
    if (filter->n_jobs == 0)
        found->at = g_tree_upper_bound(core->jobs->by_serial, &after);
    else if (!name_all(found, core, after, err))
        return NULL;
    return g_steal_pointer(&found);
}

void selection_free(selection *found)
{
    g_clear_pointer(&found->named, g_array_unref);
    g_ptr_array_unref(found->unknown);
    g_ptr_array_unref(found->task_sets);
    g_hash_table_unref(found->nodes);
    g_free(found);
}

const GPtrArray *selection_unknown(const selection *found)
{
    return found->unknown;
}

#define LIST(filter, field) (filter)->field, (filter)->n_##field

static bool allows(const char *const *wanted, size_t count, const char *value)
{
    for (size_t i = 0; value && i < count; i++)
        if (g_str_equal(wanted[i], value))
            return true;
    return count == 0;
}

static bool allows_any(const char *const *wanted, size_t count, const char *values)
{
    for (size_t i = 0; i < count; i++)
        if (list_contains(values, wanted[i]))
            return true;
    return count == 0;
}

static bool allows_state(const JobFilter *filter, const struct match *match)
{
    JobState state = job_component_state(match->job, match->component);
    for (size_t i = 0; i < filter->n_states; i++)
        if (filter->states[i] == state)
            return true;
    if (filter->special_exit)
        return state == JOB_STATE__PENDING && match->job->status.hold == JOB_STATUS__HOLD__BY_EXIT_CODE;
    return filter->n_states == 0;
}

static bool allows_nodes(const selection *found, NodeShare *const *shares, size_t count)
{
    for (size_t i = 0; found->filter->n_nodes && i < count; i++)
        if (g_hash_table_contains(found->nodes, shares[i]->node))
            return true;
    return found->filter->n_nodes == 0;
}

static bool allows_licenses(const JobFilter *filter, const struct shape *shape)
{
    for (size_t i = 0; shape && i < shape->n_licenses; i++)
        if (allows(LIST(filter, licenses), shape->licenses[i]->name))
            return true;
    return filter->n_licenses == 0;
}

static bool is_in_scope(const JobFilter *filter, const struct match *match)
{
    JobFilter__Scope scope = filter->scope;
    if (filter->origin && !(match->job->guest && g_str_equal(match->job->guest->origin, filter->origin)))
        return false;
    if (job_is_offer(match->job))
        return scope == JOB_FILTER__SCOPE__WITH_OFFERS;
    if (match->job->guest)
        return scope != JOB_FILTER__SCOPE__ORIGINATING;
    if (scope == JOB_FILTER__SCOPE__WITH_OFFERS)
        return !job_claim(match->job) || (match->ref && !job_remote_view(match->job, 0));
    return !job_claim(match->job) || match->ref || scope == JOB_FILTER__SCOPE__SUBMITTED ||
           scope == JOB_FILTER__SCOPE__ORIGINATING;
}

static bool allows_place(const selection *found, const struct component *component, const JobView *remote)
{
    const Placement *held = component->placement;
    const char *partition = remote ? remote->partition : held ? held->partition : component->spec->message->partition;
    return allows_any(LIST(found->filter, partitions), partition) &&
           (remote ? allows_nodes(found, LIST(remote, shares))
                   : allows_nodes(found, held ? held->shares : NULL, held ? held->n_shares : 0));
}

static bool passes(const selection *found, const struct match *match)
{
    const JobFilter *filter = found->filter;
    const struct component *component = &match->job->components[match->component];
    const JobView *remote = job_remote_view(match->job, match->component);
    const JobSpec *spec = remote && remote->spec ? remote->spec : component->spec->message;
    const char *name = spec == component->spec->message ? spec_name(component->spec) : spec->name;
    return is_in_scope(filter, match) && allows_state(filter, match) &&
           allows(LIST(filter, users), job_owner(match->job)) && allows(LIST(filter, accounts), spec->account) &&
           allows(LIST(filter, names), name) && allows(LIST(filter, qos), spec->qos) &&
           allows(LIST(filter, reservations), spec->reservation) && allows(LIST(filter, wckeys), spec->wckey) &&
           allows_place(found, component, remote) && allows_licenses(filter, component->spec->shape);
}

static bool advance(selection *found)
{
    struct match *match = &found->current;
    if (found->named) {
        if (found->next_named == found->named->len)
            return false;
        *match = g_array_index(found->named, struct match, found->next_named++);
    } else if (match->job && match->component + 1 < match->job->component_count) {
        match->component++;
    } else if (found->at) {
        *match = (struct match){.job = g_tree_node_value(found->at)};
        found->at = g_tree_node_next(found->at);
    } else {
        return false;
    }
    return true;
}

const struct match *selection_next(selection *found)
{
    while (advance(found))
        if (passes(found, &found->current))
            return &found->current;
    return NULL;
}
