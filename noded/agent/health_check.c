#include "noded/agent/health_check.h"

#include <signal.h>

#include "common/daemon/log.h"

#define CHECK_LIMIT_MS 60000

struct checker {
    const struct agent *agent;
    GHashTable *waiting; /* a set of interned names */
    GQueue order;        /* the same names */
    uv_process_t *check; /* NULL while none runs */
    const char *node;    /* whose it is */
    uv_timer_t timer;
};

static void start_next(struct checker *checker);

static void kill_check(uv_timer_t *timer)
{
    const struct checker *checker = timer->data;
    if (checker->check)
        kill(-checker->check->pid, SIGKILL);
}

static void let_go(struct checker *checker)
{
    uv_timer_stop(&checker->timer);
    if (checker->check)
        uv_close((uv_handle_t *)g_steal_pointer(&checker->check), (uv_close_cb)g_free);
}

static void on_check_end(uv_process_t *check, int64_t status, int signal)
{
    struct checker *checker = check->data;
    if (status || signal)
        log_error("HealthCheckProgram for %s ended with status %d:%d", checker->node, (int)status, signal);
    let_go(checker);
    start_next(checker);
}

static void start(struct checker *checker, const struct conf *conf)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "SLURMD_NODENAME", checker->node, true);
    environment = g_environ_setenv(environment, "SLURM_CONF", conf->path, true);
    uv_process_options_t options = {.exit_cb = on_check_end,
                                    .file = conf->health_check.program,
                                    .args = (char *[]){(char *)conf->health_check.program, NULL},
                                    .env = environment,
                                    .cwd = "/",
                                    .flags = UV_PROCESS_DETACHED};
    checker->check = g_new0(uv_process_t, 1);
    checker->check->data = checker;
    int status = uv_spawn(checker->agent->loop, checker->check, &options);
    if (status == 0) {
        uv_timer_start(&checker->timer, kill_check, CHECK_LIMIT_MS, 0);
        return;
    }
    log_error("could not start HealthCheckProgram %s: %s", options.file, uv_strerror(status));
    let_go(checker);
}

static void start_next(struct checker *checker)
{
    while (!checker->check && (checker->node = g_queue_pop_head(&checker->order))) {
        g_hash_table_remove(checker->waiting, checker->node);
        if (checker->agent->conf->health_check.program)
            start(checker, checker->agent->conf);
    }
}

struct checker *checker_new(const struct agent *agent)
{
    struct checker *checker = g_new(struct checker, 1);
    *checker = (struct checker){.agent = agent, .waiting = g_hash_table_new(NULL, NULL)};
    uv_timer_init(agent->loop, &checker->timer);
    checker->timer.data = checker;
    return checker;
}

void checker_add(struct checker *checker, const char *node)
{
    char *name = (char *)g_intern_string(node);
    if (g_hash_table_add(checker->waiting, name))
        g_queue_push_tail(&checker->order, name);
    start_next(checker);
}

static void on_closed(uv_handle_t *timer)
{
    g_free(timer->data);
}

void checker_free(struct checker *checker)
{
    kill_check(&checker->timer);
    let_go(checker);
    g_queue_clear(&checker->order);
    g_hash_table_unref(checker->waiting);
    uv_close((uv_handle_t *)&checker->timer, on_closed);
}
