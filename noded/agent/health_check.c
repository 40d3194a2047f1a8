#include "noded/agent/health_check.h"

#include <sys/wait.h>

#include "common/daemon/log.h"
#include "common/process/watch.h"

#define CHECK_LIMIT_MS 60000

struct health_checks {
    const struct agent *agent;
    GHashTable *waiting; /* a set of interned names */
    GQueue order;        /* the same names */
    child_watch *check;  /* NULL while none runs */
    const char *node;    /* whose it is */
    uv_timer_t timer;
};

static void start_next(struct health_checks *checks);

static void kill_check(uv_timer_t *timer)
{
    const struct health_checks *checks = timer->data;
    if (checks->check)
        child_watch_kill(checks->check);
}

static void on_check_end(void *context, int status)
{
    struct health_checks *checks = context;
    if (status != 0)
        log_error("HealthCheckProgram for %s ended with status %d:%d", checks->node, WEXITSTATUS(status),
                  WTERMSIG(status));
    uv_timer_stop(&checks->timer);
    checks->check = NULL;
    start_next(checks);
}

static void start(struct health_checks *checks, const struct conf *conf)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "SLURMD_NODENAME", checks->node, true);
    environment = g_environ_setenv(environment, "SLURM_CONF", conf->path, true);
    const struct spawn_spec spec = {(const char *[]){conf->health_check.program, NULL},
                                    (const char **)environment,
                                    "/",
                                    .new_session = true,
                                    .searches_path = true,
                                    .allows_plain_script = true};
    g_autoptr(GError) err = NULL;
    checks->check = child_watch_start(checks->agent->loop, &spec, on_check_end, checks, &err);
    if (checks->check)
        uv_timer_start(&checks->timer, kill_check, CHECK_LIMIT_MS, 0);
    else
        log_error("could not start HealthCheckProgram: %s", err->message);
}

static void start_next(struct health_checks *checks)
{
    while (!checks->check && (checks->node = g_queue_pop_head(&checks->order))) {
        g_hash_table_remove(checks->waiting, checks->node);
        if (checks->agent->conf->health_check.program)
            start(checks, checks->agent->conf);
    }
}

struct health_checks *health_checks_new(const struct agent *agent)
{
    struct health_checks *checks = g_new(struct health_checks, 1);
    *checks = (struct health_checks){.agent = agent, .waiting = g_hash_table_new(NULL, NULL)};
    uv_timer_init(agent->loop, &checks->timer);
    checks->timer.data = checks;
    return checks;
}

void health_checks_add(struct health_checks *checks, const char *node)
{
    char *name = (char *)g_intern_string(node);
    if (g_hash_table_add(checks->waiting, name))
        g_queue_push_tail(&checks->order, name);
    start_next(checks);
}

static void on_closed(uv_handle_t *timer)
{
    g_free(timer->data);
}

void health_checks_free(struct health_checks *checks)
{
    kill_check(&checks->timer);
    g_clear_pointer(&checks->check, child_watch_forget);
    g_queue_clear(&checks->order);
    g_hash_table_unref(checks->waiting);
    uv_close((uv_handle_t *)&checks->timer, on_closed);
}
