#include "common/process/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum {
    STANDARD_STREAMS = 3,
    CHUNK_BYTES = 16384,
};

/* Where each of a child's descriptors comes from. */
struct sources {
    int count;
    int files[SPAWN_MAX_DESCRIPTORS];
    bool is_copy[SPAWN_MAX_DESCRIPTORS];
};

static void close_copies(const struct sources *sources)
{
    for (int i = 0; i < sources->count; i++)
        if (sources->is_copy[i])
            close(sources->files[i]);
}

/* Descriptors are set from 0 upwards, so a source below its target would be overwritten first: it is copied to above
 * them all. Returns 0 or an errno. */
static int list_sources(const int *descriptors, size_t count, struct sources *sources)
{
    g_assert(count <= SPAWN_MAX_DESCRIPTORS);
    *sources = (struct sources){MAX((int)count, STANDARD_STREAMS)};
    for (int i = 0; i < sources->count; i++) {
        sources->files[i] = i < (int)count ? descriptors[i] : SPAWN_NULL;
        if (sources->files[i] < 0 || sources->files[i] >= i)
            continue;
        if ((sources->files[i] = fcntl(sources->files[i], F_DUPFD_CLOEXEC, sources->count)) < 0)
            return errno;
        sources->is_copy[i] = true;
    }
    return 0;
}

static void add_descriptor_actions(posix_spawn_file_actions_t *actions, const struct sources *sources)
{
    for (int i = 0; i < sources->count; i++) {
        if (sources->files[i] < 0)
            posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(actions, sources->files[i], i);
    }
    posix_spawn_file_actions_addclosefrom_np(actions, sources->count);
}

static void set_attributes(posix_spawnattr_t *attributes, const struct spawn_spec *spec)
{
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    memset(&all, 0xff, sizeof all); /* sigfillset leaves out glibc's own two, which the program would then ignore */
    posix_spawnattr_setsigmask(attributes, spec->signal_mask ? spec->signal_mask : &none);
    posix_spawnattr_setsigdefault(attributes, spec->signal_mask ? &none : &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             (spec->new_session ? POSIX_SPAWN_SETSID : 0));
}

/* Returns 0 or an errno. */
static int call_posix_spawn(const struct spawn_spec *spec, const char *const *argv, const struct sources *sources,
                            pid_t *pid)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&actions);
    set_attributes(&attributes, spec);
    if (spec->folder)
        posix_spawn_file_actions_addchdir_np(&actions, spec->folder);
    if (!spec->keeps_descriptors)
        add_descriptor_actions(&actions, sources);
    char **environment = spec->environment ? (char **)spec->environment : environ;
    int failure = (spec->searches_path ? posix_spawnp : posix_spawn)(pid, argv[0], &actions, &attributes, (char **)argv,
                                                                     environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* The shell finds the file again, and runs it as a script when it too cannot exec it. */
static GStrv through_shell(const char *const *argv)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/bin/sh", "-c", "exec \"$0\" \"$@\"", NULL);
    g_strv_builder_addv(words, (const char **)argv);
    return g_strv_builder_end(words);
}

bool spawn_start(const struct spawn_spec *spec, pid_t *pid, GError **err)
{
    if (spec->prepare)
        return spawn_fork(spec, pid, err);
    struct sources sources;
    int failure = list_sources(spec->descriptors, spec->descriptor_count, &sources);
    if (!failure)
        failure = call_posix_spawn(spec, spec->argv, &sources, pid);
    if (failure == ENOEXEC && spec->allows_plain_script) {
        g_auto(GStrv) argv = through_shell(spec->argv);
        failure = call_posix_spawn(spec, (const char *const *)argv, &sources, pid);
    }
    close_copies(&sources);
    if (failure)
        error_set(err, ERR__SYSTEM, "cannot run \"%s\": %s", spec->argv[0], g_strerror(failure));
    errno = failure;
    return !failure;
}

/* Clears close-on-exec even where the source is in its place already, which dup2 would not. */
static bool set_descriptor(int target, int source)
{
    int file = source < 0 ? open("/dev/null", O_RDWR) : source;
    if (file == target)
        return fcntl(target, F_SETFD, 0) == 0;
    return dup2(file, target) == target && (source >= 0 || close(file) == 0);
}

bool spawn_set_descriptors(const int *descriptors, size_t count, GError **err)
{
    struct sources sources;
    if (list_sources(descriptors, count, &sources) != 0)
        return error_set_errno(err, "could not copy a descriptor");
    for (int i = 0; i < sources.count; i++)
        if (!set_descriptor(i, sources.files[i]))
            return error_set_errno(err, "could not set up descriptor %d", i);
    closefrom(sources.count);
    return true;
}

bool spawn_exec(const char *const *argv, const char *const *environment, GError **err)
{
    if (environment)
        environ = (char **)environment;
    execvp(argv[0], (char **)argv);
    int reason = errno;
    g_set_error(err, G_SPAWN_EXIT_ERROR, reason, "cannot run \"%s\": %s", argv[0], strerror(reason));
    return false;
}

int spawn_exit_status(const GError *err)
{
    return err->domain == G_SPAWN_EXIT_ERROR ? err->code : EXIT_FAILURE;
}

static void set_signals(const sigset_t *mask)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; !mask && number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_SETMASK, mask ? mask : &none, NULL);
}

static void set_up_and_exec(const struct spawn_spec *spec, GError **err)
{
    set_signals(spec->signal_mask);
    if (spec->new_session)
        setsid();
    if ((spec->keeps_descriptors || spawn_set_descriptors(spec->descriptors, spec->descriptor_count, err)) &&
        (!spec->folder || chdir(spec->folder) == 0 || error_set_errno(err, "cannot change to %s", spec->folder)) &&
        (!spec->prepare || spec->prepare(spec->context, err)))
        spawn_exec(spec->argv, spec->environment, err);
}

bool spawn_fork(const struct spawn_spec *spec, pid_t *pid, GError **err)
{
    if ((*pid = fork()) != 0)
        return *pid > 0 || error_set_errno(err, "could not start \"%s\"", spec->argv[0]);
    GError *failure = NULL;
    set_up_and_exec(spec, &failure);
    dprintf(STDERR_FILENO, "%s\n", failure->message);
    _exit(spawn_exit_status(failure));
}

int spawn_wait(pid_t pid)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

/* One of the streams that spawn_run collects. */
struct capture {
    char **result; /* NULL if it is not wanted */
    int ends[2];   /* of its pipe; -1 once closed */
    GString *text;
};

static void close_end(struct capture *capture, int end)
{
    if (capture->ends[end] >= 0)
        close(g_steal_fd(&capture->ends[end]));
}

static void read_some(struct capture *capture)
{
    char chunk[CHUNK_BYTES];
    ssize_t size = TEMP_FAILURE_RETRY(read(capture->ends[0], chunk, sizeof chunk));
    if (size > 0)
        g_string_append_len(capture->text, chunk, size);
    else
        close_end(capture, 0);
}

/* Both at once, or the program could block on the one while this waits for the other. */
static void read_to_end(struct capture captures[2])
{
    while (captures[0].ends[0] >= 0 || captures[1].ends[0] >= 0) {
        struct pollfd pipes[] = {{captures[0].ends[0], POLLIN}, {captures[1].ends[0], POLLIN}};
        poll(pipes, G_N_ELEMENTS(pipes), -1);
        for (size_t i = 0; i < G_N_ELEMENTS(pipes); i++)
            if (pipes[i].revents)
                read_some(&captures[i]);
    }
}

static bool start_with_pipes(struct spawn_spec spec, struct capture captures[2], pid_t *pid, GError **err)
{
    int descriptors[SPAWN_MAX_DESCRIPTORS];
    for (size_t i = 0; i < SPAWN_MAX_DESCRIPTORS; i++)
        descriptors[i] = i < spec.descriptor_count ? spec.descriptors[i] : SPAWN_NULL;
    for (int i = 0; i < 2; i++) {
        if (!captures[i].result)
            continue;
        if (pipe2(captures[i].ends, O_CLOEXEC) < 0)
            return error_set_errno(err, "could not make a pipe for \"%s\"", spec.argv[0]);
        descriptors[STDOUT_FILENO + i] = captures[i].ends[1];
    }
    spec.descriptors = descriptors;
    spec.descriptor_count = MAX(spec.descriptor_count, STANDARD_STREAMS);
    return spawn_start(&spec, pid, err);
}

bool spawn_run(const struct spawn_spec *spec, int *status, char **output, char **errors, GError **err)
{
    struct capture captures[] = {{output, {-1, -1}, g_string_new(NULL)}, {errors, {-1, -1}, g_string_new(NULL)}};
    pid_t pid = 0;
    bool started = start_with_pipes(*spec, captures, &pid, err);
    close_end(&captures[0], 1);
    close_end(&captures[1], 1);
    read_to_end(captures);
    for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
        char *text = g_string_free(captures[i].text, !started || !captures[i].result);
        if (captures[i].result)
            *captures[i].result = text;
    }
    int outcome = started ? spawn_wait(pid) : 0;
    if (status)
        *status = outcome;
    return started;
}

const char *spawn_own_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "");
    return g_intern_string(folder);
}

const char *spawn_sibling(const char *name)
{
    g_autofree char *path = g_build_filename(spawn_own_folder(), name, NULL);
    return g_intern_string(path);
}

const char *spawn_find_server(const char *name)
{
    g_autofree char *found = g_find_program_in_path(name);
    g_autofree char *usual = g_build_filename("/usr/sbin", name, NULL);
    return g_intern_string(found ? found : usual);
}
