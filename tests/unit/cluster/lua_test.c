/* What job_submit.lua sees, and what it may change. */
#include "cluster/admit/job_submit.h"
#include "cluster/lua/script.h"
#include "tests/unit/cluster/rig.h"

/* Runs a body of slurm_job_submit, in which the job is j and the partitions are p, on a job with these fields. */
static const JobSubmitResult *rule(const char *fields, const char *body, arena *pool)
{
    JobSubmitScript source = {.cluster = "alpha"};
    source.text = arena_printf(pool, "function slurm_job_submit(j, p) %s end function slurm_job_modify() end", body);
    JobSubmitQuestion *question = PB_NEW(pool, job_submit_question);
    question->caller = PB_NEW(pool, caller);
    PB_ADD(pool, question, cases, PB_NEW(pool, job_submit_case));
    PB_ADD(pool, question, partitions, PB_NEW(pool, job_submit_partition));
    question->partitions[0]->name = "batch";
    rig_set_fields(question->cases[0]->spec = PB_NEW(pool, job_spec), fields, pool);
    JobSubmitResult *loading = NULL;
    g_autoptr(submit_script) script = script_load(&source, &loading, pool);
    return script ? script_rule(script, question, pool) : loading;
}

static void expect_consent(const char *what, const JobSubmitResult *result)
{
    if (result->refusal)
        fail_msg("%s: %s", what, result->refusal->message);
}

TEST(fields_read_as_they_do_in_slurm)
{
    static const char *const cases[][2] = {
        {"name=x", "j.time_limit == 4294967294 and j.cpus_per_task == 65534 and j.pn_min_memory == slurm.NO_VAL64"},
        {"name=x", "j.partition == nil and j.min_mem_per_node == nil and j.script == nil and j.min_cpus == 1"},
        {"name=x", "j.nice == slurm.NO_VAL and j.shared == slurm.NO_VAL16 and j.mail_type == 0 and j.reboot == 65534"},
        {"tasks=3 cpus_per_task=2", "j.min_cpus == 6 and j.pn_min_cpus == 2 and j.num_tasks .. '' == '3'"},
        {"mem_per_cpu=5", "j.min_mem_per_cpu == 5 and j.pn_min_memory >= slurm.MEM_PER_CPU"},
        {"mem_per_gpu=10 gres_per_node=gpu:1,nic",
         "j.mem_per_tres == 'gres:gpu:10' and j.gres == 'gres:gpu:1,gres:nic'"},
        {"nice=5 hold=1 requeue=0", "j.nice == 2147483653 and j.priority == 0 and j.requeue == 0"},
        {"mail_types=BEGIN,END time_limit=4294967295", "j.mail_type == 3 and j.time_limit == slurm.INFINITE"},
        {"name=x", "p.batch.name == 'batch' and p.batch.qos == nil and slurm.time_str2mins('1-0') == 1440"},
        {"name=x", "('%u'):format(7) == '7' and unpack({1}) == 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(arena) pool = arena_new();
        expect_consent(cases[i][1], rule(cases[i][0], arena_printf(pool, "assert(%s)", cases[i][1]), pool));
    }
}

TEST(what_the_script_sets_is_what_the_job_asks_for)
{
    static const char *const cases[][3] = {
        {"qos=a time_limit=5", "j.qos = nil j.time_limit = slurm.NO_VAL j.account = 7", "account=7"},
        {"mem_per_cpu=5", "j.pn_min_memory = 1000 / 3", "mem_per_node=333"},
        {"mem_per_node=5", "j.min_mem_per_cpu = 7", "mem_per_cpu=7"},
        {"cpus_per_task=2", "j.min_cpus = 5", "cpus_per_task=2 tasks=3"},
        {"name=x", "j.tres_per_job = 'gres/gpu:2' j.cpus_per_tres = 'gpu:4'",
         "name=x gres_per_job=gpu:2 cpus_per_gpu=4"},
        {"hold=1", "j.priority = slurm.NO_VAL j.nice = slurm.NICE_OFFSET + 9", "nice=9"},
        {"mail_types=END", "j.mail_type = j.mail_type | slurm.MAIL_JOB_FAIL", "mail_types=END,FAIL"},
        {"name=x", "j.network = nil j.reboot = 0 j.shared = 0", "name=x sharing=1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(arena) pool = arena_new();
        const JobSubmitResult *result = rule(cases[i][0], cases[i][1], pool);
        JobSpec *expected = PB_NEW(pool, job_spec);
        rig_set_fields(expected, cases[i][2], pool);
        expect_consent(cases[i][1], result);
        g_autoptr(GBytes) got = pb_pack(result->spec);
        g_autoptr(GBytes) wanted = pb_pack(expected);
        if (!g_bytes_equal(got, wanted))
            fail_msg("%s", cases[i][1]);
    }
}

TEST(a_fault_refuses_the_job_with_its_cause)
{
    static const char *const cases[][2] = {
        {"return j.colour", "job_submit.lua:1: job_desc.colour is not supported"},
        {"j.network = 'ib'", "job_desc.network = ib is not supported"},
        {"j.bitflags = slurm.GRES_ENFORCE_BIND", "job_desc.bitflags = 16 is not supported"},
        {"j.user_id = 1", "job_desc.user_id cannot be changed"},
        {"j.min_nodes = -1", "job_desc.min_nodes must be a number from 0 to 4294967295, not -1"},
        {"j.name = {}", "job_desc.name must be text, not table"},
        {"j.environment['A=B'] = 1", "is not a variable's name"},
        {"return slurm.ESLURM_NOVEL", "slurm.ESLURM_NOVEL is not supported"},
        {"return p.batch.colour", "a partition's colour is not supported"},
        {"return false", "slurm_job_submit returned false, not a code"},
        {"error({})", "an error without a text"},
        {"return ('x'):rep(1 << 29)", "not enough memory"},
        {"j.comment = ('x'):rep(1 << 20)", "longer than"},
        {"end slurm_job_submit = nil do", "it has no function slurm_job_submit"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(arena) pool = arena_new();
        const Failure *refusal = rule("name=x", cases[i][0], pool)->refusal;
        if (!refusal || !strstr(refusal->message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], refusal ? refusal->message : "accepted");
    }
}

TEST(a_code_gets_slurms_phrase_and_the_users_text_cannot_steer_a_terminal)
{
    g_autoptr(arena) pool = arena_new();

    const JobSubmitResult *result = rule("name=x", "slurm.log_user('a%s\\n\\nb', '\\27[2J') return 2051", pool);

    assert_int_equal(result->refusal->code, ERR__INVALID_TIME_LIMIT);
    assert_string_equal(result->notice, "error: a?[2J\nerror: b");
}

static struct rig *start(void)
{
    struct rig *rig =
        rig_new("ClusterName=alpha\nJobSubmitPlugins=lua\nNodeName=a1\nPartitionName=batch Nodes=ALL Default=YES\n");
    rig->core->runs_scripts = true;
    return rig;
}

static uint32_t partition_state_shown(struct rig *rig)
{
    rig_deliver(rig, (struct address){ROLE_FEDD}, rig_request(rig, "ann", VERB__JOB_SUBMIT, rig_submission(rig, "")));
    g_autoptr(GBytes) packed = job_submit_next_question(rig->core);
    const JobSubmitQuestion *question = pb_unpack(rig->pool, &job_submit_question__descriptor, pb_bytes(packed), NULL);
    return question->partitions[0]->state_up;
}

TEST(the_script_sees_that_a_partition_has_been_stopped)
{
    g_autoptr(test_rig) rig = start();
    PartitionEdit stop = PARTITION_EDIT__INIT;
    stop.name = "batch";
    stop.action = PARTITION_EDIT__ACTION__UPDATE;
    PB_ADD(rig->pool, &stop, settings, PB_NEW(rig->pool, setting));
    rig_set_fields(stop.settings[0], "name=State value=DOWN", rig->pool);
    assert_int_equal(partition_state_shown(rig), 3);

    assert_non_null(rig_ask(rig, "root", VERB__PARTITION_EDIT, &stop, NULL));

    assert_int_equal(partition_state_shown(rig), 1);
}

TEST(a_request_that_is_repeated_while_the_script_runs_is_one_question_and_one_job)
{
    g_autoptr(test_rig) rig = start();
    const Envelope *request = rig_request(rig, "ann", VERB__JOB_SUBMIT, rig_submission(rig, "name=x"));
    for (int copy = 0; copy < 2; copy++)
        rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);
    g_autoptr(GBytes) packed = job_submit_next_question(rig->core);
    assert_null(job_submit_next_question(rig->core));
    assert_string_equal(rig_status(rig, 1), "gone");

    const JobSubmitQuestion *question = pb_unpack(rig->pool, &job_submit_question__descriptor, pb_bytes(packed), NULL);
    JobSubmitAnswer answer = JOB_SUBMIT_ANSWER__INIT;
    PB_ADD(rig->pool, &answer, results, (JobSubmitResult *)rule("name=x", "j.nice = slurm.NICE_OFFSET - 5", rig->pool));
    job_submit_take_answer(rig->core, question->key, &answer);
    rig_settle(rig);

    assert_int_equal(rig_view(rig, 1)->spec->nice, -5);
    assert_string_equal(rig_status(rig, 2), "gone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_read_as_they_do_in_slurm),
        cmocka_unit_test(what_the_script_sets_is_what_the_job_asks_for),
        cmocka_unit_test(a_fault_refuses_the_job_with_its_cause),
        cmocka_unit_test(a_code_gets_slurms_phrase_and_the_users_text_cannot_steer_a_terminal),
        cmocka_unit_test(the_script_sees_that_a_partition_has_been_stopped),
        cmocka_unit_test(a_request_that_is_repeated_while_the_script_runs_is_one_question_and_one_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
