#include "cluster/shell/interpreter.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cluster/lua/channel.h"
#include "common/conf/conf.h"
#include "common/daemon/log.h"
#include "common/job/environment.h"
#include "common/process/spawn.h"
#include "common/text/lines.h"

struct interpreter {
    const char *cluster; /* interned */
    char *text;          /* NULL if it could not be read, */
    GError *fault;       /* for this reason */
    char **environment;
    uint32_t seconds;
    pid_t pid;
    int socket; /* -1 while no process runs */
};

interpreter *interpreter_new(const struct conf *conf)
{
    g_autofree char *folder = g_path_get_dirname(conf->path);
    g_autofree char *path = g_build_filename(folder, SUBMIT_SCRIPT_NAME, NULL);
    g_autofree char *search_path = g_strconcat(spawn_own_folder(), ":" STANDARD_PATH, NULL);
    interpreter *script = g_atomic_rc_box_new0(interpreter);
    script->cluster = g_intern_string(conf->cluster_name);
    script->text = lines_read_file(path, READER_MAX_BYTES, &script->fault);
    script->environment = g_environ_setenv(g_get_environ(), "SLURM_CONF", conf->path, true);
    script->environment = g_environ_setenv(script->environment, "PATH", search_path, true);
    script->seconds = conf->scripts.submit_timeout;
    script->socket = -1;
    return script;
}

/* A process that is stuck in the kernel outlives even this signal. */
static void *reap(void *pid)
{
    spawn_wait(GPOINTER_TO_INT(pid));
    return NULL;
}

static void stop(interpreter *script)
{
    if (script->socket < 0)
        return;
    killpg(script->pid, SIGKILL);
    close(g_steal_fd(&script->socket));
    g_thread_unref(g_thread_new("reaper", reap, GINT_TO_POINTER(script->pid)));
}

static void clear(void *memory)
{
    interpreter *script = memory;
    stop(script);
    g_free(script->text);
    g_clear_error(&script->fault);
    g_strfreev(script->environment);
}

interpreter *interpreter_ref(interpreter *script)
{
    return g_atomic_rc_box_acquire(script);
}

void interpreter_unref(interpreter *script)
{
    g_atomic_rc_box_release_full(script, clear);
}

static JobSubmitResult *exchange(interpreter *script, const void *message, arena *pool, GError **err)
{
    g_autoptr(GError) failure = NULL;
    JobSubmitResult *result = channel_send(script->socket, message, &failure)
                                  ? channel_receive(script->socket, &job_submit_result__descriptor, pool, &failure)
                                  : NULL;
    if (!result) {
        stop(script);
        if (error_code(failure) == ERR__TIMED_OUT)
            error_set(err, ERR__REFUSED, SUBMIT_SCRIPT_NAME " was not done after %u s", script->seconds);
        else
            error_set(err, ERR__REFUSED, SUBMIT_SCRIPT_NAME " ended its process");
        return NULL;
    }
    for (size_t i = 0; i < result->n_log; i++)
        log_info("lua: %s", result->log[i]);
    for (size_t i = 0; i < result->n_debug_log; i++)
        log_debug("lua: %s", result->debug_log[i]);
    return result;
}

static bool start_process(interpreter *script, GError **err)
{
    const char *program = spawn_sibling("skerry-lua");
    const struct timeval limit = {.tv_sec = script->seconds};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set_errno(err, "could not make a socket for %s", program);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    const struct spawn_spec spec = {(const char *[]){program, NULL}, (const char **)script->environment, "/",
                                    SPAWN_DESCRIPTORS(ends[1]), .new_session = true};
    if (spawn_start(&spec, &script->pid, err))
        script->socket = ends[0];
    else
        close(ends[0]);
    close(ends[1]);
    return script->socket >= 0;
}

bool interpreter_start(interpreter *script, GError **err)
{
    if (script->socket >= 0)
        return true;
    if (!script->text)
        return error_set(err, ERR__REFUSED, "%s", script->fault->message);
    g_autoptr(arena) pool = arena_new();
    JobSubmitScript source = JOB_SUBMIT_SCRIPT__INIT;
    source.cluster = script->cluster;
    source.text = script->text;
    const JobSubmitResult *outcome = start_process(script, err) ? exchange(script, &source, pool, err) : NULL;
    if (!outcome || !outcome->refusal)
        return outcome != NULL;
    stop(script);
    return error_set(err, ERR__REFUSED, "%s", outcome->refusal->message);
}

JobSubmitResult *interpreter_call(interpreter *script, const JobSubmitQuestion *question, arena *pool, GError **err)
{
    /* The process may have been killed since the last call, and then its socket is readable. */
    if (script->socket >= 0 && recv(script->socket, &(char){0}, 1, MSG_DONTWAIT) == 0)
        stop(script);
    return interpreter_start(script, err) ? exchange(script, question, pool, err) : NULL;
}
