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

struct roll {
    uv_prepare_t sender; /* runs before the loop sleeps, so the steps that ended together share a message */
    const struct agent *agent;
    GHashTable *entries;      /* by name */
    GHashTable *unsent;       /* the entries whose results are due */
    GHashTable *forgotten[2]; /* names: the newer and the older of two generations */
    uint64_t generation_began;
};

struct entry {
    struct roll *roll;
    arena *pool;
    const char *name;
    StepKey *key;
    descriptor shepherd; /* -1 once the step has ended */
    uv_poll_t *watch;
    StepResult *result; /* NULL until then */
    Launch *remains;    /* of an extern step that was lost */
    bool is_recovered;  /* a second shepherd has been started for it */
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
    g_hash_table_remove(entry->roll->unsent, entry);
    stop_watching(entry);
    arena_free(entry->pool);
}

static struct entry *enrol(struct roll *roll, const StepKey *key)
{
    arena *pool = arena_new();
    struct entry *entry = ARENA_NEW(pool, struct entry, 1);
    *entry = (struct entry){roll, pool, arena_adopt(pool, spool_name(key)), pb_copy(pool, key), .shepherd = -1};
    g_hash_table_insert(roll->entries, (void *)entry->name, entry);
    return entry;
}

static struct entry *find(const struct roll *roll, const StepKey *key)
{
    g_autofree char *name = spool_name(key);
    return g_hash_table_lookup(roll->entries, name);
}

static void send_results(uv_prepare_t *sender)
{
    struct roll *roll = (struct roll *)sender;
    StepResult *batch[RESULTS_PER_MESSAGE];
    StepResults message = STEP_RESULTS__INIT;
    size_t left = g_hash_table_size(roll->unsent);
    message.results = batch;
    EACH_VALUE (struct entry, entry, roll->unsent) {
        batch[message.n_results++] = entry->result;
        if (--left == 0 || message.n_results == RESULTS_PER_MESSAGE) {
            agent_tell(roll->agent, VERB__STEP_RESULTS, &message);
            message.n_results = 0;
        }
    }
    g_hash_table_remove_all(roll->unsent);
    uv_prepare_stop(sender);
}

static void report(struct entry *entry)
{
    g_hash_table_add(entry->roll->unsent, entry);
    uv_prepare_start(&entry->roll->sender, send_results);
}

/* For a step whose shepherd cannot speak for it. */
static StepResult *conclude(struct entry *entry)
{
    entry->result = PB_NEW(entry->pool, step_result);
    entry->result->key = entry->key;
    report(entry);
    return entry->result;
}

/* False while processes are left. */
static bool clear_up_after_loss(const struct entry *entry)
{
    const struct agent *agent = entry->roll->agent;
    g_autoptr(cgroup) group = cgroup_name(agent->machine->cgroups, agent->spool, entry->key);
    g_autoptr(GArray) processes = process_tree_new();
    spool_remove_files(agent->spool, entry->name);
    cgroup_list(group, processes);
    process_tree_signal(processes, SIGKILL);
    return cgroup_remove(group);
}

/* The lock on an extern step's FIFO holds back the job's other steps, until its shepherd has run the prolog. */
static bool start(const struct entry *entry, const Launch *launch, GError **err)
{
    const struct agent *agent = entry->roll->agent;
    g_auto(descriptor) orders = spool_record(agent->spool, entry->name, err);
    if (orders >= 0 && entry->key->step == SPECIAL_STEP__EXTERN)
        flock(orders, LOCK_EX);
    return orders >= 0 && spawner_spawn(agent->spawner, launch, orders, err);
}

/* Ends the job's other steps on the node of its extern step. False if none is left. */
static bool abandon_siblings(const struct entry *lost)
{
    Order order = ORDER__INIT;
    bool any = false;
    PB_SET(&order, abandon, true);
    EACH_VALUE (const struct entry, entry, lost->roll->entries) {
        const StepKey *key = entry->key;
        if (entry->shepherd < 0 || key->serial != lost->key->serial || key->run != lost->key->run ||
            !g_str_equal(key->node, lost->key->node))
            continue;
        order_send(entry->shepherd, &order, NULL);
        any = true;
    }
    return any;
}

static void follow(struct entry *entry);

/* A second shepherd runs the epilog and removes the job's folders, once nothing else of the job runs here. */
static void wind_up_after_loss(struct entry *entry)
{
    g_autoptr(GError) err = NULL;
    if (abandon_siblings(entry))
        return;
    entry->is_recovered = true;
    PB_SET(entry->remains, is_recovery, true);
    if (start(entry, entry->remains, &err))
        log_error("step %s is lost: winding up its job", entry->name);
    else
        log_error("step %s: %s", entry->name, err->message);
    follow(entry);
}

static void report_loss(struct entry *entry)
{
    log_error("step %s is lost: its shepherd left no result", entry->name);
    StepResult *result = conclude(entry);
    PB_SET(result, lost, true);
    if (spool_is_full(entry->roll->agent->spool))
        result->drain_reason = "SlurmdSpoolDir is full";
}

static void collect_result(struct entry *entry)
{
    stop_watching(entry);
    entry->result = spool_read_result(entry->roll->agent->spool, entry->name, entry->pool);
    if (entry->result) {
        const char *trouble = entry->result->drain_reason ? entry->result->drain_reason : entry->result->launch_error;
        (trouble ? log_error : log_debug)("step %s: %s", entry->name, trouble ? trouble : "ended");
        report(entry);
        return;
    }
    if (!entry->remains)
        entry->remains = spool_read_launch(entry->roll->agent->spool, entry->name, entry->pool);
    if (clear_up_after_loss(entry))
        (entry->remains && !entry->is_recovered ? wind_up_after_loss : report_loss)(entry);
}

static void on_shepherd_gone(uv_poll_t *watch, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    collect_result(watch->data);
}

/* A step that can be neither watched nor collected yet is tried again whenever results are repeated. */
static void follow(struct entry *entry)
{
    entry->shepherd = spool_reach_shepherd(entry->roll->agent->spool, entry->name);
    if (entry->shepherd >= 0) {
        entry->watch = g_new(uv_poll_t, 1);
        uv_poll_init(entry->roll->agent->loop, entry->watch, entry->shepherd);
        entry->watch->data = entry;
        uv_poll_start(entry->watch, UV_DISCONNECT, on_shepherd_gone);
    } else if (errno == ENXIO || errno == ENOENT) {
        collect_result(entry);
    } else {
        log_error("could not watch step %s: %s", entry->name, g_strerror(errno));
    }
}

/* A launch that a crash caught before it began is struck off, and the controller sends it again. */
static void recover(struct roll *roll, const StepKey *key)
{
    g_autofree char *name = spool_name(key);
    if (spool_never_began(roll->agent->spool, name))
        spool_forget(roll->agent->spool, name);
    else
        follow(enrol(roll, key));
}

struct roll *roll_open(const struct agent *agent, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) keys = spool_list(agent->spool, pool, err);
    if (!keys)
        return NULL;
    struct roll *roll = g_new0(struct roll, 1);
    uv_prepare_init(agent->loop, &roll->sender);
    roll->agent = agent;
    roll->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    roll->unsent = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(roll->forgotten); i++)
        roll->forgotten[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* Extern steps come last: one that is lost must find the job's others. */
    for (int is_extern = 0; is_extern <= 1; is_extern++)
        EACH_ITEM (const StepKey, key, keys)
            if ((key->step == SPECIAL_STEP__EXTERN) == is_extern)
                recover(roll, key);
    return roll;
}

void roll_close(struct roll *roll)
{
    g_hash_table_unref(roll->entries);
    g_hash_table_unref(roll->unsent);
    for (size_t i = 0; i < G_N_ELEMENTS(roll->forgotten); i++)
        g_hash_table_unref(roll->forgotten[i]);
    uv_close((uv_handle_t *)&roll->sender, (uv_close_cb)g_free);
}

static bool is_known(const struct roll *roll, const char *name)
{
    return g_hash_table_contains(roll->entries, name) || g_hash_table_contains(roll->forgotten[0], name) ||
           g_hash_table_contains(roll->forgotten[1], name);
}

/* If the launch of the job's extern step was lost on the way, the controller repeats both, in order. */
static bool is_too_early(const struct roll *roll, const Launch *launch)
{
    if (launch->key->step == SPECIAL_STEP__EXTERN || !launch->after_extern)
        return false;
    g_autofree char *job = spool_job_name(launch->key);
    return !is_known(roll, job);
}

void roll_launch(struct roll *roll, const Launch *launch)
{
    g_autofree char *name = spool_name(launch->key);
    g_autoptr(GError) err = NULL;
    if (is_known(roll, name) || is_too_early(roll, launch))
        return;
    struct entry *entry = enrol(roll, launch->key);
    if (start(entry, launch, &err)) {
        log_debug("step %s of job %u launched", name, launch->components[0]->id);
        follow(entry);
        return;
    }
    log_error("step %s of job %u: %s", name, launch->components[0]->id, err->message);
    StepResult *result = conclude(entry);
    PB_SET(result, exit_code, EXIT_FAILURE);
    result->launch_error = result->drain_reason = arena_strdup(entry->pool, err->message);
}

void roll_order(struct roll *roll, const StepKey *key, const Order *order)
{
    const struct entry *entry = find(roll, key);
    g_autoptr(GError) err = NULL;
    if (!entry && order->has_end_as)
        conclude(enrol(roll, key));
    else if (entry && entry->shepherd >= 0 && !order_send(entry->shepherd, order, &err))
        log_debug("step %s: %s", entry->name, err->message);
}

static void remember(struct roll *roll, const char *name)
{
    if (uv_now(roll->agent->loop) - roll->generation_began > REMEMBER_MS) {
        GHashTable *oldest = roll->forgotten[1];
        g_hash_table_remove_all(oldest);
        roll->forgotten[1] = roll->forgotten[0];
        roll->forgotten[0] = oldest;
        roll->generation_began = uv_now(roll->agent->loop);
    }
    g_hash_table_add(roll->forgotten[0], g_strdup(name));
}

void roll_forget(struct roll *roll, const StepKey *key)
{
    const struct entry *entry = find(roll, key);
    if (!entry || !entry->result)
        return;
    spool_forget(roll->agent->spool, entry->name);
    remember(roll, entry->name);
    g_hash_table_remove(roll->entries, entry->name);
}

void roll_list(const struct roll *roll, NodeHello *hello, arena *pool)
{
    EACH_VALUE (struct entry, entry, roll->entries)
        PB_ADD(pool, hello, held, entry->key);
}

void roll_repeat_results(struct roll *roll)
{
    EACH_VALUE (struct entry, entry, roll->entries) {
        if (entry->result)
            report(entry);
        else if (!entry->watch)
            follow(entry);
    }
}
