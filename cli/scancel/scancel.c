/* scancel: cancels or signals the jobs and steps that pass every filter. */
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/client/client.h"
#include "common/client/job/control.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"
#include "common/text/number.h"
#include "common/text/printable.h"
#include "common/text/signals.h"

struct scancel {
    JobFilter filter;
    JobSignal request;
    const char *clusters;
    const char *sibling;
    bool filtered;
    bool interactive;
    bool quiet;
    unsigned verbose;

    arena *pool;
    client *link;
    bool failed;
};

static bool add_names(const struct option_use *use, const GPtrArray *names, GError **err)
{
    struct scancel *scancel = use->target;
    const ProtobufCFieldDescriptor *field = job_filter__descriptor.fields;
    while (field->offset != use->row->offset)
        field++;
    size_t *count = G_STRUCT_MEMBER_P(&scancel->filter, field->quantifier_offset);
    const char ***list = use->field;
    EACH_ITEM (const char, name, names) {
        *list = arena_grow(use->pool, *list, *count, sizeof **list);
        (*list)[(*count)++] = arena_strdup(use->pool, name);
    }
    scancel->filtered = true;
    /* An empty list would match every job, as after a slip such as --name="$UNSET". */
    return names->len > 0 || error_set(err, ERR__BAD_INPUT, "it is empty");
}

static bool set_names(const struct option_use *use, GError **err)
{
    g_autoptr(GPtrArray) names = list_split(use->value);
    return add_names(use, names, err);
}

static bool set_names_in_any_case(const struct option_use *use, GError **err)
{
    g_autofree char *lower = g_ascii_strdown(use->value, -1);
    g_autoptr(GPtrArray) names = list_split(lower);
    return add_names(use, names, err);
}

static bool set_job_name(const struct option_use *use, GError **err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (*use->value)
        g_ptr_array_add(names, (void *)use->value);
    return add_names(use, names, err);
}

static bool set_nodes(const struct option_use *use, GError **err)
{
    g_autoptr(GPtrArray) names = hostlist_expand(use->value, err);
    return names && add_names(use, names, err);
}

/* Without a value, the caller. NAME@SITE is checked once fedd can be asked. */
static bool set_users(const struct option_use *use, GError **err)
{
    g_autoptr(GPtrArray) given = use->value ? list_split(use->value) : g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!use->value)
        g_ptr_array_add(given, g_strdup_printf("%u", getuid()));
    EACH_ITEM (const char, name, given) {
        uint32_t uid = 0;
        const struct passwd *user = number_parse_u32(name, 0, INT32_MAX, &uid, NULL) ? getpwuid(uid) : getpwnam(name);
        if (!user && !strchr(name, '@'))
            return error_set(err, ERR__BAD_INPUT, "Invalid user name: %s", name);
        g_ptr_array_add(names, g_strdup(user ? user->pw_name : name));
    }
    return add_names(use, names, err);
}

static bool check_users(const struct scancel *scancel, GError **err)
{
    for (size_t i = 0; i < scancel->filter.n_users; i++)
        if (!users_may_exist(scancel->link, scancel->filter.users[i]))
            return error_set(err, ERR__BAD_INPUT, "Invalid --user specification: Invalid user name: %s",
                             scancel->filter.users[i]);
    return true;
}

static bool set_states(const struct option_use *use, GError **err)
{
    struct scancel *scancel = use->target;
    unsigned states = 0;
    if (!job_states_parse(use->value, &states, err))
        return false;
    for (JobState state = 0; JOB_STATE_BIT(state) <= states; state++)
        if (states & JOB_STATE_BIT(state))
            PB_ADD(use->pool, &scancel->filter, states, state);
    scancel->filtered = true;
    return states != 0 || error_set(err, ERR__BAD_INPUT, "no job is ever in the state \"%s\"", use->value);
}

static bool set_signal(const struct option_use *use, GError **err)
{
    struct scancel *scancel = use->target;
    scancel->request.has_signal = true;
    return signal_parse(use->value, &scancel->request.signal, err);
}

static bool set_signal_flag(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    struct scancel *scancel = use->target;
    if (use->row->letter == 'b')
        PB_SET(&scancel->request, batch_only, true);
    else if (use->row->letter == 'H')
        PB_SET(&scancel->request, hurry, true);
    else
        PB_SET(&scancel->request, full, true);
    return true;
}

#define FIELD(member) offsetof(struct scancel, member)

static const struct option_row scancel_rows[] = {
    {"account", 'A', "NAMES", set_names_in_any_case, FIELD(filter.accounts), "only jobs of these accounts", "_ACCOUNT"},
    {"name|jobname", 'n', "NAME", set_job_name, FIELD(filter.names), "only jobs of this name", "_NAME"},
    {"partition", 'p', "NAMES", set_names, FIELD(filter.partitions), "only jobs in these partitions", "_PARTITION"},
    {"qos", 'q', "NAMES", set_names_in_any_case, FIELD(filter.qos), "only jobs with these qualities of service",
     "_QOS"},
    {"reservation", 'R', "NAMES", set_names, FIELD(filter.reservations), "only jobs in these reservations"},
    {"state", 't', "STATES", set_states, 0, "only jobs that are PENDING, RUNNING or SUSPENDED", "_STATE"},
    {"user", 'u', "NAMES", set_users, FIELD(filter.users), "only these users' jobs", "_USER"},
    {"me", 0, NULL, set_users, FIELD(filter.users), "only your own jobs"},
    {"nodelist", 'w', "NODES", set_nodes, FIELD(filter.nodes), "only jobs that have any of these nodes"},
    {"wckey", 0, "KEYS", set_names, FIELD(filter.wckeys), "only jobs with these workload keys", "_WCKEY"},
    {"clusters", 'M', "NAMES", option_text, FIELD(clusters), "only jobs on these clusters", "SLURM_CLUSTERS"},
    {"sibling", 0, "CLUSTER", option_text, FIELD(sibling), "only take the jobs out of this cluster's queue"},
    {"signal", 's', "SIGNAL", set_signal, 0, "send a signal to the steps, and cancel nothing"},
    {"batch", 'b', NULL, set_signal_flag, 0, "signal the batch shell alone", "_BATCH"},
    {"full", 'f', NULL, set_signal_flag, 0, "signal the batch shell, its children and the steps", "_FULL"},
    {"hurry", 'H', NULL, set_signal_flag, 0, "discard the burst buffer, with nothing staged out"},
    {"interactive", 'i', NULL, option_flag, FIELD(interactive), "ask about each job", "_INTERACTIVE"},
    {"quiet", 'Q', NULL, option_flag, FIELD(quiet), "say nothing of jobs that are over"},
    {"verbose", 'v', NULL, option_tally, FIELD(verbose), "report counts, and jobs that are over", "_VERBOSE"},
    {NULL},
};

const struct option_syntax scancel_syntax = {
    .operands = "[JOB[_TASKS][+COMPONENT][.STEP]...]",
    .summary = "Cancel or signal the jobs and steps that pass every filter.",
    .tables = {{scancel_rows}},
    .lacking = "ctld",
    .variable_prefix = "SCANCEL",
};

/* Cancelling a job that is over has nothing left to do, so clean-up scripts count on it to succeed. */
static void report_failure(struct scancel *scancel, const JobFailure *refusal)
{
    Err code = refusal->failure->code;
    bool is_over = code == ERR__INVALID_JOB || code == ERR__JOB_FINISHED;
    bool matters = !is_over || (scancel->request.has_signal && scancel->request.signal != SIGKILL);
    scancel->failed |= matters;
    if (is_over && (scancel->quiet || (!matters && !scancel->verbose)))
        return;
    g_autoptr(GError) failure = NULL;
    error_set(&failure, code, "%s", refusal->failure->message);
    command_explain(&failure, "Kill job error on job id %s", refusal->job);
    command_report(failure);
}

static bool send_request(struct scancel *scancel, const char *cluster, JobFilter *filter, GError **err)
{
    scancel->request.filter = filter;
    const struct call call = {VERB__JOB_SIGNAL, cluster, &scancel->request};
    const JobFailures *outcome = client_call(scancel->link, scancel->pool, call, err);
    if (!outcome)
        return false;
    for (size_t i = 0; i < outcome->n_failures; i++)
        report_failure(scancel, outcome->failures[i]);
    if (scancel->verbose)
        command_note("%s %u on cluster %s", scancel->request.has_signal ? "signalled" : "cancelled", outcome->done,
                     cluster);
    return true;
}

static bool confirm(const struct scancel *scancel, const JobRef *ref, const JobView *job)
{
    g_autofree char *name = printable_copy(job->spec->name ? job->spec->name : "");
    for (;;) {
        printf("%s %s_id=%s name=%s partition=%s [y/n]? ", scancel->request.has_signal ? "Signal" : "Cancel",
               ref->has_step ? "step" : "job", job_ref_format(ref, scancel->pool), name, job->partition);
        fflush(stdout);
        char answer[80];
        if (!fgets(answer, sizeof answer, stdin) || g_ascii_tolower(answer[0]) == 'n')
            return false;
        if (g_ascii_tolower(answer[0]) == 'y')
            return true;
    }
}

struct confirmation {
    struct scancel *scancel;
    const JobRef *named; /* NULL if only filters chose the jobs */
    JobFilter *confirmed;
};

static JobRef *refer_to(const JobView *job, const JobRef *named, arena *pool)
{
    JobRef *ref = PB_NEW(pool, job_ref);
    ref->id = job->array ? job->array->id : PB_GET(job, het_id, job->id);
    if (job->array && job->array->has_task)
        ref->tasks = arena_printf(pool, "%u", job->array->task);
    else if (job->array)
        ref->tasks = job->array->pending;
    if (job->has_het_id && named && named->has_component)
        PB_SET(ref, component, job->component);
    if (named && named->has_step)
        PB_SET(ref, step, named->step);
    return ref;
}

static bool ask_about_page(void *context, const void *reply, GError **err G_GNUC_UNUSED)
{
    struct confirmation *confirmation = context;
    const JobPage *page = reply;
    for (size_t i = 0; i < page->n_jobs; i++) {
        const JobView *job = page->jobs[i];
        JobRef *ref = refer_to(job, confirmation->named, confirmation->scancel->pool);
        bool asked_with_the_first = job->component > 0 && !ref->has_component;
        if (!job_state_is_final(job->state) && !asked_with_the_first && confirm(confirmation->scancel, ref, job))
            PB_ADD(confirmation->scancel->pool, confirmation->confirmed, jobs, ref);
    }
    return true;
}

static bool ask_and_send(struct scancel *scancel, const char *cluster, const JobFilter *filter, GError **err)
{
    JobFilter confirmed = JOB_FILTER__INIT;
    for (size_t i = 0; i < MAX(filter->n_jobs, 1); i++) {
        JobFilter one = *filter;
        one.n_jobs = MIN(filter->n_jobs, 1);
        one.jobs = one.n_jobs ? &filter->jobs[i] : NULL;
        JobQuery query = JOB_QUERY__INIT;
        query.filter = &one;
        PB_SET(&query, hidden_partitions, true);
        struct confirmation confirmation = {scancel, one.n_jobs ? one.jobs[0] : NULL, &confirmed};
        const struct call call = {VERB__JOB_LIST, cluster, &query};
        if (!client_list(scancel->link, scancel->pool, call, ask_about_page, &confirmation, err))
            return false;
    }
    return confirmed.n_jobs == 0 || send_request(scancel, cluster, &confirmed, err);
}

/* The filter for one cluster, which is made when it is first needed. */
static JobFilter *filter_for(struct scancel *scancel, GHashTable *filters, const char *cluster)
{
    JobFilter *filter = g_hash_table_lookup(filters, cluster);
    if (!filter) {
        filter = arena_copy(scancel->pool, &scancel->filter, sizeof *filter);
        filter->n_jobs = 0;
        filter->jobs = NULL;
        if (scancel->clusters || scancel->filter.n_jobs == 0)
            PB_SET(filter, scope, scancel->clusters ? JOB_FILTER__SCOPE__LOCAL : JOB_FILTER__SCOPE__ORIGINATING);
        g_hash_table_insert(filters, (void *)cluster, filter);
    }
    return filter;
}

static bool note_running(void *found, const void *reply, GError **err G_GNUC_UNUSED)
{
    const JobPage *page = reply;
    for (size_t i = 0; i < page->n_jobs; i++)
        *(bool *)found |= !job_state_is_final(page->jobs[i]->state) && !page->jobs[i]->array;
    return true;
}

static bool runs_there(const struct scancel *scancel, const char *cluster, JobRef *ref)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = PB_NEW(scancel->pool, job_filter);
    PB_ADD(scancel->pool, query.filter, jobs, ref);
    bool found = false;
    client_list(scancel->link, scancel->pool, (struct call){VERB__JOB_LIST, cluster, &query}, note_running, &found,
                NULL);
    return found;
}

/* The job's origin, or NULL if its id does not tell. If -M names just the cluster that runs it, then that one, which
 * can do without the origin. Only the origin knows all of an array. */
static const char *cluster_for(const struct scancel *scancel, const GPtrArray *clusters, JobRef *ref)
{
    const char *origin = ref->id >> JOB_ID_LOCAL_BITS ? client_origin(scancel->link, ref->id, NULL) : NULL;
    const char *named = scancel->clusters && clusters->len == 1 ? clusters->pdata[0] : NULL;
    return origin && named && !g_str_equal(origin, named) && runs_there(scancel, named, ref) ? named : origin;
}

/* An id that tells its origin goes where cluster_for says. Anything else goes to the clusters that -M names, or else to
 * the local one; filters alone then reach the whole federation. */
static bool route(struct scancel *scancel, GHashTable *filters, GError **err)
{
    g_autoptr(GPtrArray) clusters = scancel->clusters || scancel->filter.n_jobs > 0
                                        ? client_clusters(scancel->link, scancel->clusters, err)
                                        : client_federation(scancel->link, err);
    if (!clusters)
        return false;
    if (scancel->filter.n_jobs == 0)
        EACH_ITEM (const char, cluster, clusters)
            filter_for(scancel, filters, cluster);

    for (size_t i = 0; i < scancel->filter.n_jobs; i++) {
        JobRef *ref = scancel->filter.jobs[i];
        const char *only = cluster_for(scancel, clusters, ref);
        for (size_t j = 0; j < (only ? 1 : clusters->len); j++) {
            JobFilter *filter = filter_for(scancel, filters, only ? only : clusters->pdata[j]);
            PB_ADD(scancel->pool, filter, jobs, ref);
        }
    }
    if (g_hash_table_size(filters) > 1)
        client_skip_silent_clusters(scancel->link, true);
    return true;
}

/* Someone who cancels their own jobs throughout the federation has none at a site that does not admit them. */
static bool has_nothing_there(const struct scancel *scancel, const char *cluster, const GError *err)
{
    const JobFilter *filter = &scancel->filter;
    return !scancel->clusters && filter->n_jobs == 0 && filter->n_users == 1 &&
           g_str_equal(filter->users[0], users_name_of(getuid(), scancel->pool)) &&
           client_is_refused_by_site(scancel->link, cluster, err);
}

/* One cluster being out of reach spares no job on the others. */
static void act_on_cluster(void *cluster, void *filter, void *context)
{
    struct scancel *scancel = context;
    g_autoptr(GError) err = NULL;
    if (scancel->interactive ? ask_and_send(scancel, cluster, filter, &err)
                             : send_request(scancel, cluster, filter, &err))
        return;
    if (has_nothing_there(scancel, cluster, err))
        return;
    command_report(err);
    scancel->failed = true;
}

static bool read_arguments(struct scancel *scancel, char **arguments, GError **err)
{
    char **operands = option_parse(&scancel_syntax, arguments, scancel, scancel->pool, err);
    if (!operands)
        return false;
    for (char **operand = operands; *operand; operand++)
        if (!job_ref_parse_list(*operand, &scancel->filter, scancel->pool, err))
            return false;
    if (scancel->sibling && (scancel->filtered || scancel->request.has_signal || scancel->interactive))
        return error_set(err, ERR__BAD_INPUT, "--sibling takes job ids, and no filter, --signal or --interactive");
    return scancel->filter.n_jobs > 0 || (scancel->filtered && !operands[0]) ||
           error_set(err, ERR__BAD_INPUT, "No job identification provided: give a job id or a filter");
}

static int remove_siblings(struct scancel *scancel)
{
    for (size_t i = 0; i < scancel->filter.n_jobs; i++) {
        g_autoptr(GError) err = NULL;
        if (client_job_remove_sibling(scancel->link, scancel->filter.jobs[i], scancel->sibling, scancel->pool, &err))
            continue;
        command_report(err);
        scancel->failed = true;
    }
    return scancel->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int scancel_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct scancel scancel = {JOB_FILTER__INIT, JOB_SIGNAL__INIT, .pool = pool};
    if (!read_arguments(&scancel, arguments, err))
        return EXIT_FAILURE;

    g_autoptr(client) link = scancel.link = command_open_client(err);
    g_autoptr(GHashTable) filters = g_hash_table_new(g_str_hash, g_str_equal);
    if (!link || !check_users(&scancel, err))
        return EXIT_FAILURE;
    if (scancel.sibling)
        return remove_siblings(&scancel);
    if (!route(&scancel, filters, err))
        return EXIT_FAILURE;
    g_hash_table_foreach(filters, act_on_cluster, &scancel);
    return scancel.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
