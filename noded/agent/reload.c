#include "noded/agent/reload.h"

#include "common/conf/files.h"
#include "common/daemon/log.h"

enum {
    FETCHES_PER_MS = 2 /* by all of a cluster's nodes */
};

/* Why the files are to be read, from the least pressing. */
enum occasion {
    NO_OCCASION,
    DIFFERENCE, /* files that turn out to be those in force are left alone */
    HANGUP,
    RECONFIGURATION,
};

struct reload {
    struct agent *agent;
    arena *beacon_pool;
    const ClusterBeacon *beacon; /* the first of the latest epoch; NULL before any */
    uint64_t checked_epoch;
    char *refusal;
    enum occasion due;
    uint64_t retry_at;
    uv_timer_t timer;

    /* The attempt that is under way. The last is the worker's. */
    enum occasion occasion;
    uint64_t epoch;
    uv_work_t fetch;
    GError *fetch_failure;

    unsigned references; /* the timer and the worker */
};

static void begin(uv_timer_t *timer);

struct reload *reload_new(struct agent *agent)
{
    struct reload *reload = g_new(struct reload, 1);
    *reload = (struct reload){.agent = agent, .beacon_pool = arena_new(), .references = 1};
    uv_timer_init(agent->loop, &reload->timer);
    reload->timer.data = reload->fetch.data = reload;
    return reload;
}

static void release(struct reload *reload)
{
    if (--reload->references > 0)
        return;
    arena_free(reload->beacon_pool);
    g_free(reload->refusal);
    g_free(reload);
}

static void on_closed(uv_handle_t *timer)
{
    release(timer->data);
}

void reload_close(struct reload *reload)
{
    uv_close((uv_handle_t *)&reload->timer, on_closed);
}

static bool differs(const struct reload *reload)
{
    const ConfDigests *own = reload->agent->conf->files->digests;
    const ConfDigests *wanted = reload->beacon ? reload->beacon->conf : NULL;
    if (!wanted)
        return false;
    return reload->agent->configless ? !conf_files_are_same(wanted, own) : conf_files_find_stale(wanted, own) != NULL;
}

static struct conf *load_successor(const struct agent *agent, const char *path, GError **err)
{
    const char *unused_keys = agent->configless ? "StateSaveLocation,BusLogins" : "StateSaveLocation";
    g_autoptr(slurm_conf) conf = conf_load(path, err);
    return conf && conf_check_successor(agent->conf, conf, unused_keys, err) ? g_steal_pointer(&conf) : NULL;
}

static bool commit_fetched(const struct agent *agent, GError **err)
{
    const struct cache *cache = configless_cache(agent->configless);
    g_autoptr(slurm_conf) conf = load_successor(agent, cache->staged, err);
    return conf && agent_test_conf(conf, agent->node_name, err) && cache_commit(cache, err);
}

static bool reread(const struct reload *reload, GError **err)
{
    struct agent *agent = reload->agent;
    const bool is_in_place = !agent->configless || commit_fetched(agent, err);
    g_autoptr(slurm_conf) conf = is_in_place ? load_successor(agent, agent->conf->path, err) : NULL;
    if (conf && reload->occasion == DIFFERENCE &&
        conf_files_are_same(conf->files->digests, agent->conf->files->digests))
        return true;
    return (conf && agent_take_conf(agent, g_steal_pointer(&conf), err)) || error_prefix(err, "refused the change");
}

/* A large cluster's nodes spread their fetches out. */
static void schedule(struct reload *reload, enum occasion occasion)
{
    const struct agent *agent = reload->agent;
    const bool is_one_of_many = agent->configless && !agent->conf->emulate_nodes;
    const int spread_ms = is_one_of_many ? (int)agent->conf->nodes->len / FETCHES_PER_MS : 0;
    reload->due = MAX(reload->due, occasion);
    if (reload->due && !reload->occasion && !uv_is_active((uv_handle_t *)&reload->timer))
        uv_timer_start(&reload->timer, begin, g_random_int_range(0, spread_ms + 1), 0);
}

/* is_fault says whether the failure, if there is one, keeps the node out of service. */
static void finish(struct reload *reload, const GError *failure, bool is_fault)
{
    const struct agent *agent = reload->agent;
    if (failure && g_strcmp0(failure->message, reload->refusal) != 0)
        log_error("keeping the old configuration: %s", failure->message);
    if (!failure || is_fault) {
        g_free(reload->refusal);
        reload->refusal = failure ? g_strdup(failure->message) : NULL;
    }
    reload->checked_epoch = reload->epoch;
    reload->occasion = NO_OCCASION;
    reload->retry_at = uv_now(agent->loop) + conf_hello_seconds(agent->conf) * UINT64_C(1000);
    agent_send_hello(reload->agent);
    schedule(reload, NO_OCCASION);
}

static void reread_and_finish(struct reload *reload)
{
    g_autoptr(GError) err = NULL;
    reread(reload, &err);
    finish(reload, err, reload->occasion != HANGUP);
}

static void fetch(uv_work_t *work)
{
    struct reload *reload = work->data;
    if (!configless_fetch_files(reload->agent->configless, reload->epoch, &reload->fetch_failure))
        error_prefix(&reload->fetch_failure, "could not fetch the configuration");
}

static void on_fetched(uv_work_t *work, int status G_GNUC_UNUSED)
{
    struct reload *reload = work->data;
    g_autoptr(GError) failure = g_steal_pointer(&reload->fetch_failure);
    const bool is_closing = uv_is_closing((uv_handle_t *)&reload->timer);
    if (!is_closing && !failure)
        reread_and_finish(reload);
    else if (!is_closing)
        finish(reload, failure, differs(reload));
    release(reload);
}

static void begin(uv_timer_t *timer)
{
    struct reload *reload = timer->data;
    reload->occasion = reload->due;
    reload->due = NO_OCCASION;
    reload->epoch = reload->beacon ? reload->beacon->epoch : 0;
    if (!reload->agent->configless) {
        reread_and_finish(reload);
        return;
    }
    reload->references++;
    uv_queue_work(timer->loop, &reload->fetch, fetch, on_fetched);
}

/* Files that were read before the first beacon are as fresh as any reconfiguration that it tells of. */
static void take_new_epoch(struct reload *reload, const ClusterBeacon *beacon)
{
    const bool is_ordered = reload->beacon && beacon->reconfigured_epoch > reload->beacon->reconfigured_epoch;
    arena_free(reload->beacon_pool);
    reload->beacon_pool = arena_new();
    reload->beacon = pb_copy(reload->beacon_pool, beacon);
    if (is_ordered || reload->refusal || differs(reload) || reload->occasion)
        schedule(reload, is_ordered ? RECONFIGURATION : DIFFERENCE);
    if (!reload->due)
        reload->checked_epoch = beacon->epoch;
    if (!reload->due || (reload->agent->configless && !is_ordered)) /* a controller that has just started needs one */
        agent_send_hello(reload->agent);
}

void reload_hear_beacon(struct reload *reload, const ClusterBeacon *beacon)
{
    const ClusterBeacon *last = reload->beacon;
    if (!last || beacon->epoch > last->epoch || beacon->reconfigured_epoch > last->reconfigured_epoch)
        take_new_epoch(reload, beacon);
    else if ((reload->refusal || differs(reload)) && !reload->occasion &&
             uv_now(reload->agent->loop) >= reload->retry_at)
        schedule(reload, DIFFERENCE);
}

void reload_now(struct reload *reload)
{
    schedule(reload, HANGUP);
}

ConfReport *reload_report(const struct reload *reload, arena *pool)
{
    ConfReport *report = PB_NEW(pool, conf_report);
    report->in_force = reload->agent->conf->files->digests;
    PB_SET(report, checked_epoch, reload->checked_epoch);
    report->refusal = reload->refusal;
    return report;
}
