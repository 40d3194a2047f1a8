/* Starting, recognising and stopping processes. */
#include "cli/system/process.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#include "common/process/spawn.h"
#include "common/text/lines.h"
#include "common/text/number.h"

#define STOP_TIMEOUT_MS 20000
#define MAX_RECORD_BYTES 16384
#define QUOTED_LOG_BYTES 600
#define HANDED_DESCRIPTOR 3
#define START_TIME_FIELD 20 /* of /proc/PID/stat, counted from the end of the command's name */

static char *read_proc(uint32_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, file);

    return lines_read_file(path, MAX_RECORD_BYTES, NULL);
}

/* Text that no other process with this id has had or will have. NULL if there is no such process. */
static char *start_time_of(uint32_t pid)
{
    g_autofree char *boot = lines_read_file("/proc/sys/kernel/random/boot_id", MAX_RECORD_BYTES, NULL);
    g_autofree char *stat = read_proc(pid, "stat");
    g_auto(GStrv) fields = stat ? g_strsplit(strrchr(stat, ')'), " ", -1) : NULL;

    return fields ? g_strdup_printf("%u %s %s", pid, fields[START_TIME_FIELD], boot) : NULL;
}

static bool has_ended(int process, int timeout_ms)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){process, POLLIN}, 1, timeout_ms)) != 0;
}

/* A process outlasts a SIGKILL for as long as the kernel needs to take it apart. */
static bool is_being_killed(uint32_t pid)
{
    g_autofree char *status = read_proc(pid, "status");
    const char *pending = status ? strstr(status, "ShdPnd:") : NULL;

    return pending && g_ascii_strtoull(pending + strlen("ShdPnd:"), NULL, 16) & 1U << (SIGKILL - 1);
}

/* A pidfd of the service's process, or -1 if it is not running. */
static int open_service(const struct system *system, const char *name)
{
    g_autofree char *recorded = lines_read_file(system_path(system, "run/%s.birth", name), MAX_RECORD_BYTES, NULL);
    const char *cursor = recorded;
    uint64_t pid = 0;

    if (!recorded || !number_scan(&cursor, &pid))
        return -1;

    const int process = pidfd_open((pid_t)pid, 0);
    g_autofree char *actual = start_time_of(pid);
    if (process < 0)
        return -1;
    if (g_strcmp0(actual, recorded) == 0 && !has_ended(process, is_being_killed(pid) ? STOP_TIMEOUT_MS : 0))
        return process;
    close(process);
    return -1;
}

bool process_is_running(const struct system *system, const char *name)
{
    const int process = open_service(system, name);

    return process >= 0 && close(process) == 0;
}

bool process_check_child(const struct system *system, const char *name, GError **err)
{
    g_autofree char *recorded = lines_read_file(system_path(system, "pid/%s", name), MAX_RECORD_BYTES, NULL);
    const char *cursor = recorded;
    uint64_t pid = 0;
    const int child = recorded && number_scan(&cursor, &pid) ? pidfd_open((pid_t)pid, 0) : -1;
    const bool is_running = child >= 0 && !is_being_killed(pid) && !has_ended(child, 0);

    if (child >= 0)
        close(child);
    return is_running || error_set(err, ERR__UNREACHABLE, "%s has not started", name);
}

static bool become_user(const void *context, GError **err)
{
    const struct passwd *user = context;

    return (setgroups(0, NULL) == 0 && setgid(user->pw_gid) == 0 && setuid(user->pw_uid) == 0) ||
           error_set_errno(err, "cannot become user \"%s\"", user->pw_name);
}

/* Settings that the caller's shell has for its own commands, or for some other database, are not for services. */
static char **service_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    char **environment = g_get_environ();

    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "SLURM") || g_str_has_prefix(*name, "PG"))
            environment = g_environ_unsetenv(environment, *name);
    return environment;
}

static bool spawn(const struct system *system, struct launch launch, pid_t *pid, GError **err)
{
    const char *log_path = system_path(system, "log/%s.log", launch.name);
    const int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

    if (log < 0)
        return error_set_errno(err, "cannot open %s", log_path);

    g_auto(GStrv) environment = service_environment();
    const int folder = launch.folder ? open(launch.folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    const int descriptors[] = {SPAWN_NULL, log, log, [HANDED_DESCRIPTOR] = folder};
    const struct spawn_spec spec = {launch.argv,
                                    (const char **)environment,
                                    "/",
                                    descriptors,
                                    HANDED_DESCRIPTOR + (folder >= 0),
                                    .new_session = true,
                                    .prepare = launch.user ? become_user : NULL,
                                    .context = launch.user};
    const bool spawned = spawn_start(&spec, pid, err);

    close(log);
    if (folder >= 0)
        close(folder);
    return spawned;
}

bool process_start(struct system *system, struct launch launch, GError **err)
{
    pid_t pid = 0;

    if (!spawn(system, launch, &pid, err))
        return false;

    g_autofree char *start_time = start_time_of(pid);
    g_ptr_array_add(system->started, (void *)launch.name);
    if (system_write(system_path(system, "run/%s.birth", launch.name), start_time, 0644, err) &&
        (launch.has_child ||
         system_write(system_path(system, "pid/%s", launch.name), arena_printf(system->pool, "%d\n", pid), 0644, err)))
        return true;
    kill(pid, SIGKILL);
    return false;
}

bool process_run(const struct system *system, struct launch launch, GError **err)
{
    pid_t pid = 0;

    if (!spawn(system, launch, &pid, err))
        return false;
    return spawn_wait(pid) == 0 || process_error(system, launch.name, "failed", err);
}

void process_signal(const struct system *system, const char *name, int signal_number)
{
    const int process = open_service(system, name);

    if (process < 0)
        return;
    /* First, because SIGCONT cancels the stop that a leak checker puts on a process as it exits. */
    pidfd_send_signal(process, SIGCONT, NULL, 0);
    pidfd_send_signal(process, signal_number, NULL, 0);
    close(process);
}

static void kill_and_wait(int process)
{
    if (pidfd_send_signal(process, SIGKILL, NULL, 0) == 0)
        has_ended(process, STOP_TIMEOUT_MS);
}

void process_reap(const struct system *system, const char *name)
{
    const int process = open_service(system, name);

    if (process >= 0) {
        if (!has_ended(process, STOP_TIMEOUT_MS))
            kill_and_wait(process);
        close(process);
    }
    /* Collects those that are this command's own children. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    g_unlink(system_path(system, "pid/%s", name));
    g_unlink(system_path(system, "run/%s.birth", name));
}

static bool is_stray(uint32_t pid, const char *command, const char *folder)
{
    g_autofree char *link = g_strdup_printf("/proc/%u/cwd", pid);
    g_autofree char *workplace = g_file_read_link(link, NULL);
    g_autofree char *name = g_strcmp0(workplace, folder) == 0 ? read_proc(pid, "comm") : NULL;

    return name && g_str_equal(g_strchomp(name), command);
}

void process_kill_strays(const char *command, const char *folder)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

    for (const char *entry = NULL; processes && (entry = g_dir_read_name(processes));) {
        uint32_t pid = 0;
        const int process = number_parse_u32(entry, 1, INT32_MAX, &pid, NULL) ? pidfd_open((pid_t)pid, 0) : -1;

        if (process < 0)
            continue;
        if (is_stray(pid, command, folder))
            kill_and_wait(process);
        close(process);
    }
}

bool process_error(const struct system *system, const char *name, const char *what, GError **err)
{
    const char *path = system_path(system, "log/%s.log", name);
    const int log = open(path, O_RDONLY | O_CLOEXEC);
    const bool cut = lseek(log, -QUOTED_LOG_BYTES, SEEK_END) > 0;
    g_autofree char *end = lines_read_descriptor(log, path, MAX_RECORD_BYTES, NULL);
    const char *line_end = end && cut ? strchr(g_strchomp(end), '\n') : NULL;

    if (log >= 0)
        close(log);
    if (!end || !*end)
        return error_set(err, ERR__SYSTEM, "%s %s, and logged nothing", name, what);
    return error_set(err, ERR__SYSTEM, "%s %s; %s ends:\n%s", name, what, path,
                     line_end ? line_end + 1 : g_strchomp(end));
}
