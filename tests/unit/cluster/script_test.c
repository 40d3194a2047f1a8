/* The programs that the core asks its shell to run. */
#include "cluster/admit/admit.h"
#include "cluster/core/core.h"
#include "tests/unit/cluster/rig.h"

#define NODES "ClusterName=alpha\nNodeName=a1 CPUs=4 RealMemory=4000\nPartitionName=batch Nodes=ALL Default=YES\n"

static struct rig *start(const char *conf)
{
    struct rig *rig = rig_new(conf);
    rig->core->runs_scripts = true;
    return rig;
}

static void restart(struct rig *rig)
{
    g_ptr_array_set_size(rig->script_calls, 0);
    rig_restart(rig, NULL);
    rig->core->runs_scripts = true;
}

static const ScriptCall *finish_next(struct rig *rig, const char *failure)
{
    assert_int_not_equal(rig->script_calls->len, 0);
    const ScriptCall *script_call = g_ptr_array_steal_index(rig->script_calls, 0);
    core_finish_script_call(rig->core, script_call->number, failure, rig->now_ms);
    rig_settle(rig);
    return script_call;
}

/* The subjects of the mail that is due, a line each. */
static const char *deliver(struct rig *rig)
{
    GString *subjects = g_string_new(NULL);
    while (rig->script_calls->len > 0)
        g_string_append_printf(subjects, "%s\n", finish_next(rig, NULL)->arguments[2]);
    return arena_adopt(rig->pool, g_string_free(subjects, false));
}

static void time_limit_mail_comes_on_time_and_once_despite_a_restart(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = start(NODES);
    rig_submit(rig, "ann", "name=x time_limit=10 mail_types=FAIL,TIME_LIMIT,TIME_LIMIT_90,TIME_LIMIT_80,TIME_LIMIT_50",
               NULL);

    rig_wait(rig, 299);
    assert_string_equal(deliver(rig), "");
    rig_wait(rig, 1);
    restart(rig);
    assert_string_equal(deliver(rig), "Slurm Job_id=1 Name=x Reached 50% of time limit, Run time 00:05:00\n");
    restart(rig);
    rig_wait(rig, 400);
    assert_string_equal(deliver(rig), "Slurm Job_id=1 Name=x Reached 80% of time limit, Run time 00:08:00\n"
                                      "Slurm Job_id=1 Name=x Reached 90% of time limit, Run time 00:09:00\n"
                                      "Slurm Job_id=1 Name=x Reached time limit, Run time 00:10:00\n"
                                      "Slurm Job_id=1 Name=x Failed, Run time 00:10:00, TIMEOUT, ExitCode 0\n");
}

static void a_requeue_is_no_end_and_the_next_run_begins_again(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = start(NODES);
    uint32_t id = rig_submit(rig, "ann", "name=x mail_types=BEGIN,END,REQUEUE", NULL);

    rig_control(rig, id, JOB_CONTROL__ACTION__REQUEUE);
    rig_exit(rig, id, 3);

    assert_string_equal(deliver(rig), "Slurm Job_id=1 Name=x Began, Queued time 00:00:00\n"
                                      "Slurm Job_id=1 Name=x Requeued, Run time 00:00:00\n"
                                      "Slurm Job_id=1 Name=x Began, Queued time 00:00:00\n"
                                      "Slurm Job_id=1 Name=x Ended, Run time 00:00:00, FAILED, ExitCode 3\n");
}

static void a_broken_dependency_is_told_even_if_it_cancels_the_job(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = start(NODES);
    uint32_t first = rig_submit(rig, "ann", "name=x", NULL);
    rig_submit(rig, "ann", "name=y dependency=afterok:1 mail_types=INVALID_DEPEND kill_on_invalid_dependency=1", NULL);

    rig_exit(rig, first, 1);

    assert_string_equal(deliver(rig), "Slurm Job_id=2 Name=y Invalid dependency\n");
}

static void a_private_system_sends_no_mail_unless_it_names_a_program(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = start(NODES "EmulateNodes=YES\n");

    rig_exit(rig, rig_submit(rig, "ann", "mail_types=BEGIN,END", NULL), 0);

    assert_int_equal(rig->script_calls->len, 0);
}

static void recipients_are_addresses_and_never_options_files_or_commands(void **state G_GNUC_UNUSED)
{
    static const char *const good[] = {"ann", "a.b-c+tag@xn--p1ai.example", "ann,bob@example.com", "<you@example.com>"};
    static const char *const bad[] = {"-Ex", "ann,-Ex", "|true", "/tmp/file", "+folder", "~ann", "ann bob", "a\nBcc:b"};
    JobSpec spec = JOB_SPEC__INIT;
    spec.mail_types = "END";
    for (size_t i = 0; i < G_N_ELEMENTS(good) + G_N_ELEMENTS(bad); i++) {
        spec.mail_user = i < G_N_ELEMENTS(good) ? good[i] : bad[i - G_N_ELEMENTS(good)];
        assert_int_equal(admit_mail_user(&spec, NULL), i < G_N_ELEMENTS(good));
    }
}

static void a_job_cancelled_in_its_prolog_is_never_launched_and_still_gets_its_epilog(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = start(NODES "PrologSlurmctld=/before\nEpilogSlurmctld=/after\n");
    uint32_t id = rig_submit(rig, "ann", "name=x", NULL);

    rig_cancel(rig, id);
    assert_string_equal(finish_next(rig, NULL)->arguments[0], "/before");
    restart(rig);
    assert_int_equal(rig_view(rig, id)->state, JOB_STATE__COMPLETING);
    assert_string_equal(finish_next(rig, "exit status 1")->arguments[0], "/after");

    assert_string_equal(rig_status(rig, id), "CANCELLED");
    assert_int_equal(rig->launches, 0);
}

static void a_prolog_that_keeps_failing_is_tried_ever_more_slowly(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = start(NODES "PrologSlurmctld=/before\n");
    uint32_t id = rig_submit(rig, "ann", "name=x", NULL);

    for (int pause = 2; pause <= 8; pause *= 2) {
        finish_next(rig, "exit status 1");
        rig_wait(rig, pause - 1);
        assert_string_equal(rig_status(rig, id), "PENDING BeginTime");
        rig_wait(rig, 1);
    }
    finish_next(rig, NULL);

    assert_int_equal(rig->launches, 1);
}

static const char *variable_of(const ScriptCall *script_call, const char *prefix)
{
    for (size_t i = 0; i < script_call->n_environment; i++)
        if (g_str_has_prefix(script_call->environment[i], prefix))
            return script_call->environment[i] + strlen(prefix);
    return "unset";
}

TEST(the_completion_script_hears_of_each_run_and_of_tasks_that_never_ran)
{
    g_autoptr(test_rig) rig = start(NODES "JobCompType=jobcomp/script\nJobCompLoc=/ended\n");
    uint32_t id = rig_submit(rig, "ann", "name=x", NULL);

    rig_control(rig, id, JOB_CONTROL__ACTION__REQUEUE);
    rig_exit(rig, id, 0);
    rig_cancel(rig, rig_submit(rig, "ann", "array=3-9 hold=1", NULL));
    restart(rig);

    assert_string_equal(variable_of(finish_next(rig, NULL), "JOBSTATE="), "REQUEUED");
    assert_string_equal(variable_of(finish_next(rig, NULL), "JOBSTATE="), "COMPLETED");
    assert_string_equal(variable_of(finish_next(rig, NULL), "ARRAYTASKS="), "3-9");
    assert_int_equal(rig->script_calls->len, 0);
}

static void no_signal_is_lost_in_a_prolog(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = start(NODES "PrologSlurmctld=/before\n");
    uint32_t id = rig_submit(rig, "ann", "time_limit=1 warning_signal=10 warning_seconds=55", NULL);
    const RunStatus *run = &jobs_find(rig->core, id)->run->status;
    JobSignal order = JOB_SIGNAL__INIT;
    order.filter = rig_filter(rig, "%u", id);
    PB_SET(&order, signal, 10);
    rig_wait(rig, 10);

    const JobFailures *report = rig_ask(rig, "ann", VERB__JOB_SIGNAL, &order, NULL);
    assert_int_equal(report->n_failures, 1);
    assert_string_equal(report->failures[0]->failure->message, "job 1 has no processes to signal yet");
    assert_false(run->warned);

    finish_next(rig, NULL);
    rig_wait(rig, 1);
    assert_true(run->warned);
    assert_int_equal(((const JobFailures *)rig_ask(rig, "ann", VERB__JOB_SIGNAL, &order, NULL))->done, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_limit_mail_comes_on_time_and_once_despite_a_restart),
        cmocka_unit_test(a_requeue_is_no_end_and_the_next_run_begins_again),
        cmocka_unit_test(a_broken_dependency_is_told_even_if_it_cancels_the_job),
        cmocka_unit_test(a_private_system_sends_no_mail_unless_it_names_a_program),
        cmocka_unit_test(recipients_are_addresses_and_never_options_files_or_commands),
        cmocka_unit_test(a_job_cancelled_in_its_prolog_is_never_launched_and_still_gets_its_epilog),
        cmocka_unit_test(a_prolog_that_keeps_failing_is_tried_ever_more_slowly),
        cmocka_unit_test(the_completion_script_hears_of_each_run_and_of_tasks_that_never_ran),
        cmocka_unit_test(no_signal_is_lost_in_a_prolog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
