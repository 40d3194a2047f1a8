/* Starting real programs. */
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/wait.h>

#include "common/process/watch.h"

#define SHELL(script) ((const char *[]){"/bin/sh", "-c", script, NULL})

static bool do_nothing(const void *context G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
    return true;
}

/* Runs it both with a fork and without. */
static void assert_prints(struct spawn_spec spec, const char *expected)
{
    for (int forks = 0; forks <= 1; forks++) {
        g_autofree char *output = NULL;
        int status = -1;
        spec.prepare = forks ? do_nothing : NULL;
        assert_true(spawn_run(&spec, &status, &output, NULL, NULL));
        assert_string_equal(output, expected);
        assert_int_equal(status, 0);
    }
}

static void a_program_gets_its_folder_environment_and_session(void **state G_GNUC_UNUSED)
{
    assert_prints((struct spawn_spec){SHELL("echo $PWD $A $(($(cut -d' ' -f6 /proc/$$/stat) == $$))"),
                                      (const char *[]){"A=1", NULL}, "/usr", .new_session = true},
                  "/usr 1 1\n");
}

static void a_program_gets_only_the_descriptors_that_are_listed(void **state G_GNUC_UNUSED)
{
    const int own_input = dup(STDIN_FILENO);
    const int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    const int unlisted = fcntl(zero, F_DUPFD, 40);
    dup2(zero, STDIN_FILENO);
    assert_prints((struct spawn_spec){SHELL("cd /proc/$$/fd; readlink 0 2 3 40; true"),
                                      SPAWN_DESCRIPTORS(SPAWN_NULL, SPAWN_NULL, SPAWN_NULL, STDIN_FILENO)},
                  "/dev/null\n/dev/null\n/dev/zero\n");
    dup2(own_input, STDIN_FILENO);
    close(own_input);
    close(zero);
    close(unlisted);
}

static void a_program_neither_blocks_nor_ignores_what_its_parent_does(void **state G_GNUC_UNUSED)
{
    const struct spawn_spec spec = {(const char *[]){"grep", "^Sig[BI]", "/proc/self/status", NULL},
                                    .searches_path = true};
    g_autofree char *output = NULL;
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    (void)signal(SIGUSR2, SIG_IGN);

    assert_true(spawn_run(&spec, NULL, &output, NULL, NULL));

    assert_string_equal(output, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

static void both_streams_are_collected_however_long(void **state G_GNUC_UNUSED)
{
    g_autofree char *output = NULL;
    g_autofree char *errors = NULL;
    int status = 0;

    assert_true(spawn_run(&(struct spawn_spec){SHELL("printf %200000s >&2; printf %100000s; exit 3")}, &status, &output,
                          &errors, NULL));

    assert_int_equal(strlen(output), 100000);
    assert_int_equal(strlen(errors), 200000);
    assert_int_equal(WEXITSTATUS(status), 3);
}

static void a_missing_program_is_named(void **state G_GNUC_UNUSED)
{
    struct spawn_spec spec = {(const char *[]){"/no/such", NULL}};
    g_autoptr(GError) err = NULL;
    g_autofree char *errors = NULL;
    int status = 0;

    assert_false(spawn_run(&spec, &status, NULL, &errors, &err));
    assert_string_equal(err->message, "cannot run \"/no/such\": No such file or directory");

    spec.prepare = do_nothing;
    assert_true(spawn_run(&spec, &status, NULL, &errors, NULL));
    assert_string_equal(errors, "cannot run \"/no/such\": No such file or directory\n");
    assert_int_equal(WEXITSTATUS(status), ENOENT);
}

static void a_plain_script_runs_only_where_it_is_allowed(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, "echo \"$1\"\n", -1, NULL));
    g_chmod(path, 0700);
    struct spawn_spec spec = {(const char *[]){path, "a b", NULL}};
    pid_t pid = 0;

    assert_false(spawn_start(&spec, &pid, NULL));
    assert_int_equal(errno, ENOEXEC);
    spec.allows_plain_script = true;
    assert_prints(spec, "a b\n");
    g_unlink(path);
}

static void save_status(void *context, int status)
{
    *(int *)context = status;
}

static void each_watch_hears_of_its_own_child(void **state G_GNUC_UNUSED)
{
    uv_loop_t loop;
    int exited = -1;
    int killed = -1;
    uv_loop_init(&loop);

    assert_non_null(child_watch_start(&loop, &(struct spawn_spec){SHELL("exit 7")}, save_status, &exited, NULL));
    child_watch_kill(child_watch_start(&loop, &(struct spawn_spec){SHELL("sleep 60"), .new_session = true}, save_status,
                                       &killed, NULL));
    uv_run(&loop, UV_RUN_DEFAULT);

    assert_int_equal(WEXITSTATUS(exited), 7);
    assert_int_equal(WTERMSIG(killed), SIGKILL);
    assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_gets_its_folder_environment_and_session),
        cmocka_unit_test(a_program_gets_only_the_descriptors_that_are_listed),
        cmocka_unit_test(a_program_neither_blocks_nor_ignores_what_its_parent_does),
        cmocka_unit_test(both_streams_are_collected_however_long),
        cmocka_unit_test(a_missing_program_is_named),
        cmocka_unit_test(a_plain_script_runs_only_where_it_is_allowed),
        cmocka_unit_test(each_watch_hears_of_its_own_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
