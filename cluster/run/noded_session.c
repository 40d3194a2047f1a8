#include "cluster/run/noded_session.h"

#include "cluster/base/part.h"
#include "cluster/beacon/backup.h"
#include "cluster/beacon/beacon.h"
#include "cluster/run/fault.h"
#include "cluster/run/health.h"
#include "cluster/run/health_check.h"
#include "cluster/run/lost_run.h"
#include "cluster/run/stale_nodes.h"
#include "common/base/envelope.h"

enum {
    OVERDUE_SECONDS = 13, /* when a hello is this late, no job starts on the node */
};

bool noded_is_responding(const struct noded *noded)
{
    return noded && noded->responding;
}

static struct noded *find_noded(struct core *core, struct address from)
{
    struct noded *noded = g_hash_table_lookup(core->machine->nodeds, from.instance);
    if (!noded) {
        noded = g_new0(struct noded, 1);
        noded->address = from;
        g_hash_table_insert(core->machine->nodeds, (void *)from.instance, noded);
    }
    return noded;
}

static struct node_step *find_node_step(const struct core *core, const StepKey *key)
{
    const struct node *node = machine_node(core->machine, key->node);
    if (!node)
        return NULL;
    EACH_ITEM (struct node_step, node_step, node->node_steps) {
        StepKey own = node_step_key(node_step);
        if (own.serial == key->serial && own.run == key->run && own.step == key->step &&
            own.component == key->component)
            return node_step;
    }
    return NULL;
}

/* Returns the node steps that the noded holds, and ends whatever else it holds: runs that were given up for lost. */
static GHashTable *match_held(struct core *core, const struct noded *noded, const NodeHello *hello, arena *pool)
{
    GHashTable *held = g_hash_table_new(NULL, NULL);
    Kill strays = KILL__INIT;
    strays.epoch = core->record.epoch;
    PB_SET(&strays, end_as, JOB_STATE__NODE_FAIL);
    for (size_t i = 0; i < hello->n_held; i++) {
        struct node_step *node_step = find_node_step(core, hello->held[i]);
        if (!node_step) {
            PB_ADD(pool, &strays, keys, hello->held[i]);
            continue;
        }
        g_hash_table_add(held, node_step);
        node_step->terms_version = i < hello->n_held_terms ? hello->held_terms[i] : 0;
    }
    if (strays.n_keys)
        batch_send(core->batch, noded->address, VERB__STEP_KILL, &strays);
    return held;
}

static void repeat_orders(struct core *core, const struct node *node, GHashTable *held, bool restarted)
{
    EACH_ITEM (struct node_step, node_step, node->node_steps) {
        const bool is_held = g_hash_table_contains(held, node_step);
        if ((restarted || node_step->sent_ms + REPEAT_MS <= core->now_ms) &&
            (is_held || !stale_nodes_bar_launch(node_step)))
            step_repeat(core, node_step, is_held);
    }
}

static bool handle_node_hello(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const NodeHello *hello = request->body;
    struct noded *noded = find_noded(core, request->from);
    bool restarted = noded->started_at != hello->started_at;
    bool had_no_nodes = bitmap_is_empty(core->machine->usable);
    backup_hear_node(core, hello->epoch);
    noded->heard_at = core->now;
    noded->listened = core->machine->listened;
    noded->started_at = hello->started_at;
    noded->version = g_intern_string(hello->version);
    noded->mismatch = NULL;
    noded->keeps_payloads = hello->keeps_payloads;
    noded->responding = true;

    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    for (size_t i = 0; i < hello->n_nodes; i++) {
        const NodeReport *report = hello->nodes[i];
        struct node *node = machine_node(core->machine, report->name);
        if (!node)
            continue;
        node->noded = noded;
        node->free_memory = report->free_memory;
        node->load = report->load;
        node->boot_time = report->has_uptime ? core->now - report->uptime : report->boot_time;
        stale_nodes_note_hello(core, node, hello->conf);
        health_note_hello(core, node, hello, report);
        lost_run_note_hello(core, report->name, hello);
        node->heard_ms = core->now_ms;
        g_ptr_array_add(nodes, node);
    }

    g_autoptr(GHashTable) held = match_held(core, noded, hello, request->pool);
    EACH_ITEM (struct node, node, nodes) {
        fault_drop_doubtful_node_steps(core, node, held);
        stale_nodes_fail_barred_jobs(core, node, held);
    }
    EACH_ITEM (struct node, node, nodes)
        repeat_orders(core, node, held, restarted);
    if (had_no_nodes && !bitmap_is_empty(core->machine->usable))
        beacon_send(core);
    return true;
}

static bool handle_node_results(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const StepResults *results = request->body;
    StepKeys taken = STEP_KEYS__INIT;
    PB_SET(&taken, epoch, core->record.epoch);
    for (size_t i = 0; i < results->n_results; i++) {
        struct node_step *node_step = find_node_step(core, results->results[i]->key);
        if (node_step) {
            node_step->node->heard_ms = core->now_ms;
            step_take_result(core, node_step, results->results[i]);
        }
        if (node_step || lost_run_take_result(core, results->results[i]))
            PB_ADD(request->pool, &taken, keys, results->results[i]->key);
    }
    batch_send(core->batch, request->from, VERB__STEP_FORGET, &taken);
    return true;
}

/* Takes over the predecessor's, if there is one. */
static void nodeds_start(struct core *core)
{
    struct machine *machine = core->machine;
    machine->last_tick = machine->listening_since = core->now;
    for (struct node *node = machine->nodes; node < machine->nodes + machine->node_count; node++)
        node->heard_ms = core->now_ms;
    if (!core->predecessor)
        return;
    const struct machine *old = core->predecessor->machine;
    const int64_t step = core->clock_step_ms / 1000;
    machine->last_tick = old->last_tick + step;
    EACH_VALUE (const struct noded, noded, old->nodeds) {
        struct noded *same = find_noded(core, noded->address);
        *same = *noded;
        same->heard_at += step;
        same->listened = 0;
    }
    for (const struct node *known = old->nodes; known < old->nodes + old->node_count; known++) {
        struct node *node = machine_node(machine, known->conf->name);
        if (!node || !known->noded)
            continue;
        node->noded = find_noded(core, known->noded->address);
        node->heard_ms = known->heard_ms + core->clock_step_ms;
        node->last_busy_time = known->last_busy_time ? known->last_busy_time + step : 0;
        health_review(core, node);
    }
}

void noded_note_mismatch(struct core *core, struct address from, const Envelope *envelope)
{
    struct noded *noded = find_noded(core, from);
    g_autoptr(GError) mismatch = NULL;
    envelope_check_protocol(envelope, &mismatch);
    error_prefix(&mismatch, "noded %s", from.instance);
    noded->mismatch = g_intern_string(mismatch->message);
    noded->mismatch_until = core->now + conf_hello_seconds(core->conf) + OVERDUE_SECONDS;
}

void nodeds_tell(struct core *core, Verb verb)
{
    EACH_VALUE (const struct noded, noded, core->machine->nodeds)
        batch_send(core->batch, noded->address, verb, NULL);
}

void nodeds_excuse_silence(struct core *core)
{
    core->machine->was_deaf = true;
    core->machine->listening_since = core->now;
}

/* For how many seconds a hello may fail to come before it is missed. */
static int64_t patience_of(const struct conf *conf)
{
    int64_t quiet = conf_hello_seconds(conf) + OVERDUE_SECONDS;
    return conf->node_timeout ? MIN(conf->node_timeout, quiet) : quiet;
}

/* Only the time in which the controller could hear counts, and the last of that must have been long enough for a hello.
 */
static bool has_timed_out(const struct core *core, const struct noded *noded)
{
    const struct machine *machine = core->machine;
    int64_t silence = noded ? MIN(core->now - noded->heard_at, machine->listened - noded->listened) : machine->listened;
    return core->conf->node_timeout && silence > core->conf->node_timeout &&
           core->now - machine->listening_since > patience_of(core->conf);
}

static void watch_for_silence(struct core *core, struct node *node)
{
    if (has_timed_out(core, node->noded))
        health_note_silence(core, node);
    health_review(core, node);
}

/* Notices silence, and orders health checks. */
static void nodeds_tick(struct core *core)
{
    struct machine *machine = core->machine;
    int64_t patience = patience_of(core->conf);
    if (machine->was_deaf || core->now - machine->last_tick > patience)
        machine->listening_since = core->now;
    else
        machine->listened += core->now - machine->last_tick;
    machine->was_deaf = false;

    /* A node that is usable can only have changed if some noded has fallen quiet just now. */
    g_autoptr(bitmap) doubtful = bitmap_new(machine->node_count);
    bitmap_set_all(doubtful);
    bool has_lost_one = false;
    EACH_VALUE (struct noded, noded, machine->nodeds) {
        bool responding = core->now - noded->heard_at <= patience;
        has_lost_one |= noded->responding && !responding;
        noded->responding = responding;
    }
    if (!has_lost_one)
        bitmap_andnot(doubtful, machine->usable);
    EACH_BIT (index, doubtful)
        watch_for_silence(core, &machine->nodes[index]);
    health_checks_tick(core);
    machine->last_tick = core->now;
}

static const struct verb_row verbs[] = {
    {VERB__NODE_HELLO, handle_node_hello},
    {VERB__STEP_RESULTS, handle_node_results},
    {0},
};

const struct part noded_session_part = {
    .start = nodeds_start,
    .verbs = verbs,
    .tick = nodeds_tick,
};
