#include "noded/agent/step_table.h"

#include <errno.h>
#include <sys/file.h>

#include "common/base/each.h"
#include "common/daemon/log.h"
#include "noded/agent/forkserver_client.h"
#include "noded/machine/process_tree.h"
#include "noded/spool/descriptor.h"
#include "noded/spool/order.h"

enum {
    RESULTS_PER_MESSAGE = 500,
    REMEMBER_MS = 5 * 60 * 1000
};

struct step_table {
    uv_prepare_t sender; /* runs before the loop sleeps, so the steps that ended together share a message */
    const struct agent *agent;
    GHashTable *entries;      /* by name */
    GHashTable *unsent;       /* the entries whose results are due */
    GHashTable *forgotten[2]; /* names: the newer and the older of two generations */
    uint64_t generation_began;
};

struct entry {
    struct step_table *table;
    arena *pool;
    const char *name;
    StepKey *key;
    descriptor shepherd; /* -1 once the step has ended */
    uv_poll_t *watch;
    StepResult *result;       /* NULL until then */
    Launch *saved_launch;     /* of an extern step that was lost */
    bool is_recovered;        /* a second shepherd has been started for it */
    uint64_t terms_version;   /* the latest that this noded has passed on */
    struct progress progress; /* of a step that was lost */
};

static void stop_watching(struct entry *entry)
{
    if (entry->watch)
        uv_close((uv_handle_t *)g_steal_pointer(&entry->watch), (uv_close_cb)g_free);
    descriptor_close(g_steal_fd(&entry->shepherd));
}

static void entry_free(void *item)
{
    struct entry *entry = item;
    g_hash_table_remove(entry->table->unsent, entry);
    stop_watching(entry);
    arena_free(entry->pool);
}

static struct entry *add_entry(struct step_table *table, const StepKey *key)
{
    arena *pool = arena_new();
    struct entry *entry = ARENA_NEW(pool, struct entry, 1);
    *entry = (struct entry){table, pool, arena_adopt(pool, spool_name(key)), pb_copy(pool, key), .shepherd = -1};
    g_hash_table_insert(table->entries, (void *)entry->name, entry);
    return entry;
}

static struct entry *find(const struct step_table *table, const StepKey *key)
{
    g_autofree char *name = spool_name(key);
    return g_hash_table_lookup(table->entries, name);
}

static void send_results(uv_prepare_t *sender)
{
    struct step_table *table = (struct step_table *)sender;
    StepResult *batch[RESULTS_PER_MESSAGE];
    StepResults message = STEP_RESULTS__INIT;
    size_t left = g_hash_table_size(table->unsent);
    message.results = batch;
    EACH_VALUE (struct entry, entry, table->unsent) {
        batch[message.n_results++] = entry->result;
        if (--left == 0 || message.n_results == RESULTS_PER_MESSAGE) {
            agent_tell(table->agent, VERB__STEP_RESULTS, &message);
            message.n_results = 0;
        }
    }
    g_hash_table_remove_all(table->unsent);
    uv_prepare_stop(sender);
}

static void report(struct entry *entry)
{
    g_hash_table_add(entry->table->unsent, entry);
    uv_prepare_start(&entry->table->sender, send_results);
}

/* For a step whose shepherd left no result, or never ran. */
static StepResult *make_result(struct entry *entry)
{
    entry->result = PB_NEW(entry->pool, step_result);
    entry->result->key = entry->key;
    report(entry);
    return entry->result;
}

/* False while processes are left. */
static bool clean_up_after_loss(const struct entry *entry)
{
    const struct agent *agent = entry->table->agent;
    g_autoptr(cgroup) group = cgroup_name(agent->machine->cgroups, agent->spool, entry->key);
    g_autoptr(GArray) processes = process_tree_new();
    spool_remove_files(agent->spool, entry->name);
    cgroup_list(group, processes);
    process_tree_signal(processes, SIGKILL);
    return cgroup_remove(group);
}

static bool send_terms(descriptor orders, StepTerms *terms, GError **err)
{
    Order order = ORDER__INIT;
    order.terms = terms;
    return !terms || order_send(orders, &order, err);
}

/* The lock on an extern step's FIFO holds back the job's other steps, until its shepherd has run the prolog. */
static bool start(const struct entry *entry, const Launch *launch, GError **err)
{
    const struct agent *agent = entry->table->agent;
    g_auto(descriptor) orders = spool_record(agent->spool, entry->name, err);
    if (orders >= 0 && entry->key->step == SPECIAL_STEP__EXTERN)
        flock(orders, LOCK_EX);
    return orders >= 0 && send_terms(orders, launch->terms, err) &&
           forkserver_client_launch(agent->forkserver, launch, orders, err);
}

/* Ends the job's other steps on the node of its extern step. False if none is left. */
static bool abandon_siblings(const struct entry *lost)
{
    Order order = ORDER__INIT;
    bool any = false;
    PB_SET(&order, abandon, true);
    EACH_VALUE (const struct entry, entry, lost->table->entries) {
        const StepKey *key = entry->key;
        if (entry->shepherd < 0 || key->serial != lost->key->serial || key->run != lost->key->run ||
            !g_str_equal(key->node, lost->key->node))
            continue;
        order_send(entry->shepherd, &order, NULL);
        any = true;
    }
    return any;
}

static void watch_or_collect(struct entry *entry);

/* A second shepherd runs the epilog and removes the job's folders, once nothing else of the job runs here. */
static void start_recovery(struct entry *entry)
{
    g_autoptr(GError) err = NULL;
    if (abandon_siblings(entry))
        return;
    entry->is_recovered = true;
    PB_SET(entry->saved_launch, is_recovery, true);
    if (start(entry, entry->saved_launch, &err))
        log_error("step %s is lost: cleaning up after its job", entry->name);
    else
        log_error("step %s: %s", entry->name, err->message);
    watch_or_collect(entry);
}

static void report_loss(struct entry *entry)
{
    log_error("step %s is lost: its shepherd left no result", entry->name);
    StepResult *result = make_result(entry);
    PB_SET(result, lost, true);
    if (entry->progress.elapsed_ms) {
        PB_SET(result, elapsed_ms, entry->progress.elapsed_ms);
        PB_SET(result, ran_ms, entry->progress.ran_ms);
    }
    if (spool_is_full(entry->table->agent->spool))
        result->drain_reason = "SlurmdSpoolDir is full";
}

static void collect_result(struct entry *entry)
{
    stop_watching(entry);
    entry->result = spool_read_result(entry->table->agent->spool, entry->name, entry->pool);
    if (entry->result) {
        const char *trouble = entry->result->drain_reason ? entry->result->drain_reason : entry->result->launch_error;
        (trouble ? log_error : log_debug)("step %s: %s", entry->name, trouble ? trouble : "ended");
        report(entry);
        return;
    }
    if (!entry->progress.elapsed_ms)
        entry->progress = spool_read_progress(entry->table->agent->spool, entry->name);
    if (!entry->saved_launch)
        entry->saved_launch = spool_read_launch(entry->table->agent->spool, entry->name, entry->pool);
    if (clean_up_after_loss(entry))
        (entry->saved_launch && !entry->is_recovered ? start_recovery : report_loss)(entry);
}

static void on_shepherd_gone(uv_poll_t *watch, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    collect_result(watch->data);
}

/* A step that can be neither watched nor collected yet is tried again whenever results are repeated. */
static void watch_or_collect(struct entry *entry)
{
    entry->shepherd = spool_reach_shepherd(entry->table->agent->spool, entry->name);
    if (entry->shepherd >= 0) {
        entry->watch = g_new(uv_poll_t, 1);
        uv_poll_init(entry->table->agent->loop, entry->watch, entry->shepherd);
        entry->watch->data = entry;
        uv_poll_start(entry->watch, UV_DISCONNECT, on_shepherd_gone);
    } else if (errno == ENXIO || errno == ENOENT) {
        collect_result(entry);
    } else {
        log_error("could not watch step %s: %s", entry->name, g_strerror(errno));
    }
}

/* A launch that a crash caught before it began is removed, and the controller sends it again. */
static void recover(struct step_table *table, const StepKey *key)
{
    g_autofree char *name = spool_name(key);
    if (spool_never_began(table->agent->spool, name))
        spool_forget(table->agent->spool, name);
    else
        watch_or_collect(add_entry(table, key));
}

struct step_table *step_table_open(const struct agent *agent, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) keys = spool_list(agent->spool, pool, err);
    if (!keys)
        return NULL;
    struct step_table *table = g_new0(struct step_table, 1);
    uv_prepare_init(agent->loop, &table->sender);
    table->agent = agent;
    table->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    table->unsent = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(table->forgotten); i++)
        table->forgotten[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* Extern steps come last: one that is lost must find the job's others. */
    for (int is_extern = 0; is_extern <= 1; is_extern++)
        EACH_ITEM (const StepKey, key, keys)
            if ((key->step == SPECIAL_STEP__EXTERN) == is_extern)
                recover(table, key);
    return table;
}

void step_table_close(struct step_table *table)
{
    g_hash_table_unref(table->entries);
    g_hash_table_unref(table->unsent);
    for (size_t i = 0; i < G_N_ELEMENTS(table->forgotten); i++)
        g_hash_table_unref(table->forgotten[i]);
    uv_close((uv_handle_t *)&table->sender, (uv_close_cb)g_free);
}

static bool is_known(const struct step_table *table, const char *name)
{
    return g_hash_table_contains(table->entries, name) || g_hash_table_contains(table->forgotten[0], name) ||
           g_hash_table_contains(table->forgotten[1], name);
}

/* If the launch of the job's extern step was lost on the way, the controller repeats both, in order. */
static bool is_too_early(const struct step_table *table, const Launch *launch)
{
    if (launch->key->step == SPECIAL_STEP__EXTERN || !launch->after_extern)
        return false;
    g_autofree char *job = spool_job_name(launch->key);
    return !is_known(table, job);
}

void step_table_launch(struct step_table *table, const Launch *launch)
{
    g_autofree char *name = spool_name(launch->key);
    g_autoptr(GError) err = NULL;
    if (is_known(table, name) || is_too_early(table, launch))
        return;
    struct entry *entry = add_entry(table, launch->key);
    if (start(entry, launch, &err)) {
        log_debug("step %s of job %u launched", name, launch->components[0]->id);
        watch_or_collect(entry);
        return;
    }
    log_error("step %s of job %u: %s", name, launch->components[0]->id, err->message);
    StepResult *result = make_result(entry);
    PB_SET(result, exit_code, EXIT_FAILURE);
    PB_SET(result, elapsed_ms, 0);
    result->launch_error = result->drain_reason = arena_strdup(entry->pool, err->message);
}

static void end_unlaunched(struct step_table *table, const StepKey *key)
{
    StepResult *result = make_result(add_entry(table, key));
    PB_SET(result, never_launched, true);
    PB_SET(result, interrupted, true);
    PB_SET(result, elapsed_ms, 0);
}

bool step_table_send_order(struct step_table *table, const StepKey *key, const Order *order)
{
    struct entry *entry = find(table, key);
    g_autoptr(GError) err = NULL;
    if (!entry && order->has_end_as)
        end_unlaunched(table, key);
    if (!entry || entry->shepherd < 0)
        return entry || order->has_end_as;
    if (!order_send(entry->shepherd, order, &err))
        log_debug("step %s: %s", entry->name, err->message);
    else if (order->terms)
        entry->terms_version = MAX(entry->terms_version, order->terms->version);
    return true;
}

static void remember(struct step_table *table, const char *name)
{
    if (uv_now(table->agent->loop) - table->generation_began > REMEMBER_MS) {
        GHashTable *oldest = table->forgotten[1];
        g_hash_table_remove_all(oldest);
        table->forgotten[1] = table->forgotten[0];
        table->forgotten[0] = oldest;
        table->generation_began = uv_now(table->agent->loop);
    }
    g_hash_table_add(table->forgotten[0], g_strdup(name));
}

void step_table_forget(struct step_table *table, const StepKey *key)
{
    const struct entry *entry = find(table, key);
    if (!entry || !entry->result)
        return;
    spool_forget(table->agent->spool, entry->name);
    remember(table, entry->name);
    g_hash_table_remove(table->entries, entry->name);
}

void step_table_list(const struct step_table *table, NodeHello *hello, arena *pool)
{
    EACH_VALUE (struct entry, entry, table->entries) {
        PB_ADD(pool, hello, held, entry->key);
        PB_ADD(pool, hello, held_terms, entry->terms_version);
    }
}

void step_table_send_losses(struct step_table *table)
{
    EACH_VALUE (struct entry, entry, table->entries)
        if (entry->result && entry->result->lost)
            report(entry);
    send_results(&table->sender);
}

void step_table_repeat_results(struct step_table *table)
{
    EACH_VALUE (struct entry, entry, table->entries) {
        if (entry->result)
            report(entry);
        else if (!entry->watch)
            watch_or_collect(entry);
    }
}
