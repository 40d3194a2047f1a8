#include "cluster/run/stale_nodes.h"

#include "cluster/base/part.h"
#include "cluster/run/fault.h"
#include "cluster/run/health.h"
#include "cluster/run/noded_session.h"
#include "common/base/limits.h"
#include "common/conf/files.h"
#include "common/text/hostlist.h"

enum {
    MAX_REFUSAL_BYTES = 500 /* so that those of 10,000 nodes fit in a reply */
};

static int64_t patience_of(const struct conf *conf)
{
    return conf->message_timeout + conf_hello_seconds(conf);
}

static void await_check(struct core *core, const struct node *node)
{
    if (bitmap_is_empty(core->machine->unchecked))
        core->machine->check_deadline = core->now + patience_of(core->conf);
    bitmap_set(core->machine->unchecked, node->index);
}

static void stop_awaiting(struct core *core, const struct node *node)
{
    bitmap *unchecked = core->machine->unchecked;
    if (!bitmap_test(unchecked, node->index))
        return;
    bitmap_clear(unchecked, node->index);
    if (bitmap_is_empty(unchecked))
        requests_wake(core, &core->machine->unchecked);
}

/* fault is NULL if it has the right files. */
static void judge(struct core *core, struct node *node, const char *fault)
{
    node->checked_epoch = core->record.epoch;
    health_set_conf_fault(core, node, fault);
    stop_awaiting(core, node);
}

/* The caller frees it. */
static char *describe_fault(const ConfReport *report, const char *stale_file)
{
    if (!report->refusal)
        return stale_file ? g_strdup_printf("%s differs from the controller's", stale_file) : NULL;
    g_autofree char *cause = g_strndup(report->refusal, MAX_REFUSAL_BYTES);
    return g_utf8_make_valid(cause, -1);
}

void stale_nodes_note_hello(struct core *core, struct node *node, const ConfReport *report)
{
    if (!report || !core->conf->files) {
        judge(core, node, NULL);
        return;
    }
    const char *stale_file = conf_files_find_stale(core->conf->files->digests, report->in_force);
    g_autofree char *fault = describe_fault(report, stale_file);
    node->has_other_conf = fault != NULL;
    if (report->checked_epoch == core->record.epoch)
        judge(core, node, fault);
    else
        await_check(core, node);
}

static uint32_t first_step_id(const struct job *job)
{
    if (step_find(job, SPECIAL_STEP__EXTERN))
        return SPECIAL_STEP__EXTERN;
    return job_is_batch(job) ? SPECIAL_STEP__BATCH : 0;
}

bool stale_nodes_bar_launch(const struct node_step *node_step)
{
    const struct step *step = node_step->step;
    return node_step->node->has_other_conf && !step->record->has_end_as && !node_step_is_dismissed(node_step) &&
           step_id(step) == first_step_id(step->job);
}

void stale_nodes_fail_barred_jobs(struct core *core, const struct node *node, GHashTable *held)
{
    if (!node->has_other_conf || bitmap_test(core->machine->unchecked, node->index))
        return;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    EACH_ITEM (const struct node_step, node_step, node->node_steps)
        if (!g_hash_table_contains(held, node_step) && stale_nodes_bar_launch(node_step) &&
            node_step->sent_ms + REPEAT_MS <= core->now_ms)
            g_ptr_array_add(jobs, node_step->step->job);
    EACH_ITEM (struct job, job, jobs)
        fault_fail_job(core, job);
}

static void give_up_on_silent_nodes(struct core *core)
{
    if (core->now < core->machine->check_deadline)
        return;
    EACH_BIT (index, core->machine->unchecked) {
        struct node *node = &core->machine->nodes[index];
        if (node->has_other_conf)
            judge(core, node, "has not answered since the configuration changed");
        stop_awaiting(core, node);
    }
}

/* A node that was in service before the controller started is about to say hello. */
static bool is_expected(const struct node *node)
{
    return node->noded ? node->noded->responding : node->record.has_daemon_start_time && !node->record.down;
}

static void take_over(struct core *core)
{
    const struct machine *old = core->predecessor->machine;
    const struct conf_files *files = core->conf->files;
    const bool has_changed = files && conf_files_find_stale(files->digests, old->conf->files->digests);
    core->machine->reconfigured_epoch = old->reconfigured_epoch;
    for (const struct node *known = old->nodes; known < old->nodes + old->node_count; known++) {
        struct node *node = machine_node(core->machine, known->conf->name);
        if (!node || !known->noded)
            continue;
        node->has_other_conf = known->has_other_conf || has_changed;
        health_review(core, node);
    }
}

static void start(struct core *core)
{
    if (core->predecessor)
        take_over(core);
    for (struct node *node = core->machine->nodes; node < core->machine->nodes + core->machine->node_count; node++)
        if (is_expected(node))
            await_check(core, node);
}

static void note_event(struct core *core, enum cluster_event event)
{
    if (event == CLUSTER_RECONFIGURED)
        core->machine->reconfigured_epoch = core->record.epoch;
}

/* The names of the nodes that have one fault. */
struct group {
    StaleNodes *stale;
    GPtrArray *names;
};

static void free_group(void *item)
{
    struct group *group = item;
    g_ptr_array_unref(group->names);
}

static struct group *find_group(GHashTable *groups, const char *fault, Reconfigured *outcome, arena *pool)
{
    struct group *group = g_hash_table_lookup(groups, fault ? fault : "");
    if (group)
        return group;
    group = ARENA_NEW(pool, struct group, 1);
    *group = (struct group){PB_NEW(pool, stale_nodes), g_ptr_array_new()};
    group->stale->fault = fault;
    PB_ADD(pool, outcome, stale, group->stale);
    g_hash_table_insert(groups, (void *)(fault ? fault : ""), group);
    return group;
}

/* It leaves out the nodes that have never said hello. */
static Reconfigured *describe_outcome(const struct core *core, arena *pool)
{
    Reconfigured *outcome = PB_NEW(pool, reconfigured);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_group);
    for (size_t i = 0; i < core->machine->node_count; i++) {
        const struct node *node = core->machine->listed[i];
        const bool is_checked = node->checked_epoch == core->record.epoch;
        if (is_checked && !node->record.conf_fault)
            outcome->current_nodes++;
        else if (node->record.has_daemon_start_time)
            g_ptr_array_add(find_group(groups, is_checked ? node->record.conf_fault : NULL, outcome, pool)->names,
                            (void *)node->conf->name);
    }
    EACH_VALUE (const struct group, group, groups) {
        group->stale->count = group->names->len;
        group->stale->nodes = arena_adopt(pool, hostlist_fold_sorted(group->names));
    }
    return outcome;
}

static bool handle_reconfigure_wait(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    if (!bitmap_is_empty(core->machine->unchecked) && !request->expired)
        return request_hold(core, request, &core->machine->unchecked, 2 * patience_of(core->conf) * 1000);
    request->reply = describe_outcome(core, request->pool);
    return true;
}

static bool handle_conf_get(struct core *core, struct request *request, GError **err)
{
    const struct conf_files *files = core->conf->files;
    if (!files || files->failure)
        return error_set(err, ERR__BAD_INPUT, "the controller of \"%s\" cannot send its files: %s", core->name,
                         files ? files->failure : "it has none");
    ConfFiles *reply = arena_copy(request->pool, files->texts, sizeof *reply);
    PB_SET(reply, epoch, core->record.epoch);
    request->reply = reply;
    return conf_files__get_packed_size(reply) <= MAX_MESSAGE_BYTES ||
           error_set(err, ERR__TOO_LARGE, "the files of \"%s\" exceed the %d bytes that can be sent to a node",
                     core->name, MAX_MESSAGE_BYTES);
}

static const struct verb_row verbs[] = {
    {VERB__RECONFIGURE_WAIT, handle_reconfigure_wait},
    {VERB__CONF_GET, handle_conf_get},
    {0},
};

const struct part stale_nodes_part = {
    .start = start,
    .verbs = verbs,
    .tick = give_up_on_silent_nodes,
    .cluster_event = note_event,
};
