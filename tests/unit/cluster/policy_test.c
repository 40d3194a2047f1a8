/* Admission, limits, usage and priority, on the real core. */
#include "cluster/policy/policy.h"

#include "cluster/job/table.h"
#include "cluster/sched/sched.h"
#include "common/policy/usage.h"
#include "tests/unit/cluster/accounts.h"

/* "ann tasks=2 : tasks=1" is a job of ann's with two components. With err NULL, a refusal fails the test. */
static struct job *try_to_submit(struct rig *cluster, const char *job, GError **err)
{
    size_t length = strcspn(job, " ");
    uint32_t id = rig_submit(cluster, arena_printf(cluster->pool, "%.*s", (int)length, job), job + length, err);
    return jobs_find(cluster->core, id);
}

static struct job *submit(struct rig *cluster, const char *job)
{
    return try_to_submit(cluster, job, NULL);
}

static bool is_refused(struct rig *cluster, const char *job)
{
    g_autoptr(GError) err = NULL;
    return !try_to_submit(cluster, job, &err);
}

#define RUNS "None"

/* With these settings, every job but the last starts. The last waits for a reason, or is refused with those words. */
struct limit_case {
    const char *settings;
    const char *jobs;
    const char *outcome;
    const char *conf;
};

static struct job *play(struct rig *cluster, const struct limit_case *story, GError **err)
{
    g_auto(GStrv) jobs = g_strsplit(story->jobs, "; ", -1);
    char **job = jobs;
    for (; job[1]; job++) {
        const struct job *earlier = submit(cluster, *job);
        if (!job_is_active(earlier))
            fail_msg("[%s] %s: %s", story->settings, *job, sched_reason(cluster->core, earlier));
    }
    return try_to_submit(cluster, *job, err);
}

static const struct limit_case waits[] = {
    {"ann: max_wall=10", "ann time_limit=10; ann time_limit=11", "AssocMaxWallDurationPerJobLimit"},
    {"ann: max_tres=cpu=2", "ann tasks=2; ann tasks=3", "AssocMaxCpuPerJobLimit"},
    {"ann: max_tres=mem=150", "ann; ann tasks=2", "AssocMaxMemPerJob"},
    {"ann: max_tres=node=1", "ann tasks=4; ann min_nodes=2", "AssocMaxNodePerJobLimit"},
    {"ann: max_tres=billing=4", "ann tasks=4; ann tasks=2 partition=dear", "AssocMaxBillingPerJob"},
    {"ann: max_tres_per_node=cpu=2", "ann min_nodes=2 tasks_per_node=2; ann cpus_per_task=3", "AssocMaxCpuPerNode"},
    {"ann: max_tres_per_node=gres/gpu=1", "ann min_nodes=2 gres_per_node=gpu:1; ann gres_per_node=gpu:2",
     "AssocMaxGRESPerNode"},
    {"ann: max_tres_minutes=cpu=20", "ann tasks=2; ann tasks=2 time_limit=11", "AssocMaxCpuMinutesPerJobLimit"},
    {"ann: max_jobs=1", "ann; bob; ann", "AssocMaxJobsLimit"},
    {"science: group_jobs=2", "ann; cat; bob", "AssocGrpJobsLimit"},
    {"science: group_jobs=1", "ann tasks=1 : tasks=1", "AssocGrpJobsLimit"},
    {"science: group_tres=cpu=9; phys: group_tres=cpu=3", "ann tasks=2; cat tasks=4; bob tasks=2", "AssocGrpCpuLimit"},
    {"root: group_tres=mem=300", "ann tasks=2; cat; bob", "AssocGrpMemLimit"},
    {"phys: group_tres=node=1", "ann tasks=2; bob tasks=2; ann", "AssocGrpNodeLimit"},
    {"phys: group_tres=gres/gpu=1", "ann gres_per_node=gpu; ann; bob gres_per_node=gpu", "AssocGrpGRES"},
    {"phys: group_tres=license/matlab=2", "ann licenses=matlab:2; bob licenses=matlab", "AssocGrpLicense"},
    {"phys: group_tres_run_minutes=cpu=60", "ann tasks=2 time_limit=30; bob time_limit=1",
     "AssocGrpCPURunMinutesLimit"},
    {"phys: group_tres_minutes=cpu=0", "cat; ann", "AssocGrpCPUMinutesLimit"},
    {"phys: group_wall=0", "cat; ann", "AssocGrpWallLimit"},

    {"normal: max_wall=10", "ann; ann time_limit=11", "QOSMaxWallDurationPerJobLimit"},
    {"normal: max_tres=mem=150", "ann; ann tasks=2", "QOSMaxMemoryPerJob"},
    {"normal: max_tres_per_node=cpu=2", "ann tasks=2; ann cpus_per_task=3", "QOSMaxCpuPerNode"},
    {"normal: max_tres_minutes=node=20", "ann min_nodes=2; ann min_nodes=2 time_limit=11", "QOSMaxNodeMinutesPerJob"},
    {"normal: min_tres=cpu=2", "ann tasks=2; ann", "QOSMinCpuNotSatisfied"},
    {"normal: min_tres=gres/gpu=1", "ann gres_per_node=gpu; ann", "QOSMinGRES"},
    {"normal: max_jobs=1", "ann; bob; ann qos=high; ann", "QOSMaxJobsPerUserLimit"},
    {"normal: max_jobs_per_account=1", "ann; cat; bob", "MaxJobsPerAccount"},
    {"normal: max_tres_per_user=cpu=2", "ann tasks=2; bob tasks=2; ann", "QOSMaxCpuPerUserLimit"},
    {"normal: max_tres_per_account=cpu=2", "ann tasks=2; cat tasks=2; bob", "MaxCpuPerAccount"},
    {"normal: group_jobs=2", "ann; cat; bob qos=high; bob", "QOSGrpJobsLimit"},
    {"normal: group_tres=mem=200", "ann; cat; bob", "QOSGrpMemLimit"},
    {"normal: group_tres_run_minutes=cpu=100", "ann; cat time_limit=1", "QOSGrpCPURunMinutesLimit"},
    {"normal: group_tres_minutes=billing=0", "ann qos=high; ann", "QOSGrpBillingMinutes"},
    {"normal: group_wall=0", "ann qos=high; ann", "QOSGrpWallLimit"},
    {"ann! shares=0; normal! usage_threshold=0.1", "bob; ann", "QOSUsageThreshold"},

    /* Precedence. */
    {"normal: max_jobs=2; ann: max_jobs=1", "ann; ann; ann", "QOSMaxJobsPerUserLimit"},
    {"high: max_jobs=5; ann: max_jobs=1", "ann qos=high; ann", "AssocMaxJobsLimit"},
    {"normal: group_tres=cpu=9; phys: group_tres=cpu=1,mem=200", "ann tasks=2; ann", "AssocGrpMemLimit"},
    {"gate: max_tres=cpu=3; normal: max_tres=cpu=1", "ann partition=gated tasks=3; ann tasks=2",
     "QOSMaxCpuPerJobLimit"},
    {"gate: group_jobs=1", "ann partition=gated; bob; cat partition=gated qos=high", "QOSGrpJobsLimit"},
    {"gate: max_tres=cpu=1; high: max_tres=cpu=3; high! flags=OverPartQOS",
     "ann partition=gated qos=high tasks=3; ann partition=gated tasks=2", "QOSMaxCpuPerJobLimit"},
    {"gate: max_jobs=0", "ann partition=gated,batch; ann partition=gated", "QOSMaxJobsPerUserLimit"},

    /* Factors, flags and AccountingStorageEnforce. */
    {"high! limit_factor=2; phys: group_tres=cpu=2", "ann qos=high tasks=4; ann qos=high", "AssocGrpCpuLimit"},
    {"high! usage_factor=0; phys: group_tres_run_minutes=cpu=100", "ann qos=high tasks=4; ann; ann",
     "AssocGrpCPURunMinutesLimit"},
    {"high! flags=PartitionTimeLimit", "ann qos=high time_limit=101; ann time_limit=101", "PartitionTimeLimit"},
    {"normal! flags=DenyOnLimit; normal: group_tres=cpu=2", "ann tasks=2; ann", "QOSGrpCpuLimit"},
    {"phys: group_tres_minutes=cpu=50", "ann time_limit=30; ann time_limit=20; ann time_limit=1",
     "AssocGrpCPUMinutesLimit", "AccountingStorageEnforce=safe\n"},
    {"high! usage_factor=2 flags=UsageFactorSafe; phys: group_tres_minutes=cpu=50", "ann qos=high time_limit=26",
     "AssocGrpCPUMinutesLimit", "AccountingStorageEnforce=safe\n"},
};

TEST(each_limit_holds_a_job_with_its_reason_through_a_restart_until_it_is_lifted)
{
    for (const struct limit_case *story = waits; story < waits + G_N_ELEMENTS(waits); story++) {
        g_autoptr(test_rig) cluster = accounts_start(story->conf ? story->conf : "", story->settings);
        const struct job *job = play(cluster, story, NULL);
        if (!g_str_equal(sched_reason(cluster->core, job), story->outcome))
            fail_msg("[%s] %s: %s", story->settings, story->jobs, sched_reason(cluster->core, job));

        uint32_t id = job_id(job);
        rig_restart(cluster, NULL);
        assert_string_equal(sched_reason(cluster->core, jobs_find(cluster->core, id)), story->outcome);
        accounts_set(cluster, "normal! flags=PartitionTimeLimit");
        assert_string_equal(sched_reason(cluster->core, jobs_find(cluster->core, id)), RUNS);
    }
}

static const struct limit_case refusals[] = {
    {"ann: max_submit_jobs=2", "ann; ann; bob; ann hold=1",
     "AssocMaxSubmitJobLimit: MaxSubmitJobs in account \"phys\" is 2, and this would make 3"},
    {"science: group_submit_jobs=3", "cat; ann array=1-3", "AssocGrpSubmitJobsLimit"},
    {"science: group_submit_jobs=1", "ann tasks=1 : tasks=1", "AssocGrpSubmitJobsLimit"},
    {"normal: group_submit_jobs=1", "ann; cat", "QOSGrpSubmitJobsLimit"},
    {"normal: max_submit_jobs=1", "ann; bob; ann", "QOSMaxSubmitJobPerUserLimit"},
    {"normal: max_submit_jobs_per_account=1", "ann; cat; bob", "MaxSubmitJobsPerAccount"},
    {"gate: max_submit_jobs=1", "ann partition=gated; ann partition=batch,gated", "QOSMaxSubmitJobPerUserLimit"},
    {"normal! flags=DenyOnLimit; normal: max_tres=cpu=4", "ann tasks=4; ann tasks=5",
     "QOSMaxCpuPerJobLimit: MaxTRESPerJob in QOS \"normal\" is cpu=4, and this would make 5"},
    {"normal! flags=DenyOnLimit; phys: group_tres=cpu=1", "ann tasks=2", "AssocGrpCpuLimit"},
    {"gate! flags=DenyOnLimit; gate: min_tres=cpu=2", "ann partition=gated,batch; ann partition=gated",
     "QOSMinCpuNotSatisfied"},
    {"ann! shares=0; normal! usage_threshold=0.1 flags=EnforceUsageThreshold", "bob; ann", "QOSUsageThreshold"},
    {"high! flags=RequiresReservation", "ann qos=high", "only for jobs in a reservation"},
    {"", "ann account=PHYS; ann account=chem", "user \"ann\" is not in account \"chem\""},
    {"", "eve", "user \"eve\" has no default account"},
    {"ann! partition=gated", "ann partition=gated; ann", "for partition \"batch\""},
    {"", "ann qos=gate", "may not use QOS \"gate\""},
    {"", "eve; eve account=any qos=gate; eve qos=none", "there is no QOS \"none\"", "AccountingStorageEnforce=none\n"},
    {"", "ann partition=closed; ann partition=closed qos=high", "not open to QOS \"high\""},
    {"", "eve partition=closed account=other", "not open to account \"other\"", "AccountingStorageEnforce=none\n"},
    {"", "ann partition=nochem; cat partition=nochem", "not open to account \"chem\""},
    {"", "ann wckey=secret", "may not use wckey \"secret\"", "AccountingStorageEnforce=wckeys\n"},
};

TEST(each_refusal_names_its_cause)
{
    for (const struct limit_case *story = refusals; story < refusals + G_N_ELEMENTS(refusals); story++) {
        g_autoptr(test_rig) cluster = accounts_start(story->conf ? story->conf : "", story->settings);
        g_autoptr(GError) err = NULL;
        const struct job *job = play(cluster, story, &err);
        if (job || !strstr(err->message, story->outcome))
            fail_msg("[%s] %s: %s", story->settings, story->jobs,
                     job ? sched_reason(cluster->core, job) : err->message);
    }
}

TEST(a_job_gets_its_defaults)
{
    g_autoptr(test_rig) cluster =
        accounts_start("", "ann! default_qos=high; high: max_wall=30; bob! qos=gate; bob: max_wall=500; "
                           "cat: max_tres_minutes=cpu=90");
    const JobSpec *anns = job_spec(submit(cluster, "ann"));
    const JobSpec *bobs = job_spec(submit(cluster, "bob"));

    assert_string_equal(anns->account, "phys");
    assert_string_equal(anns->qos, "high");
    assert_int_equal(anns->time_limit, 30);
    assert_string_equal(bobs->qos, "gate");
    assert_int_equal(bobs->time_limit, 100);
    assert_int_equal(job_spec(submit(cluster, "cat tasks=2"))->time_limit, 45);
}

TEST(an_array_runs_as_far_as_its_limit_and_goes_on_as_tasks_end)
{
    g_autoptr(test_rig) cluster = accounts_start("", "ann: max_jobs=2 max_submit_jobs=5");
    assert_false(is_refused(cluster, "ann array=1-5 time_limit=1"));
    assert_int_equal(g_hash_table_size(cluster->core->jobs->active), 2);
    assert_true(is_refused(cluster, "ann"));

    rig_wait(cluster, 60);

    assert_int_equal(g_hash_table_size(cluster->core->jobs->active), 2);
    assert_true(is_refused(cluster, "ann array=1-3"));
    assert_false(is_refused(cluster, "ann array=1-2"));
}

TEST(a_waiting_job_that_loses_its_access_says_so_and_runs_when_it_is_back)
{
    g_autoptr(test_rig) cluster = accounts_start("", "ann: max_jobs=0");
    const struct job *job = submit(cluster, "ann qos=high");

    accounts_set(cluster, "ann! qos=normal");
    assert_string_equal(sched_reason(cluster->core, job), "InvalidQOS");
    accounts_set(cluster, "ann! user=anna");
    assert_string_equal(sched_reason(cluster->core, job), "InvalidAccount");
    accounts_set(cluster, "");
    assert_string_equal(sched_reason(cluster->core, job), RUNS);
}

TEST(minutes_in_flight_drain_as_jobs_run)
{
    g_autoptr(test_rig) cluster = accounts_start("", "phys: group_tres_run_minutes=cpu=20");
    submit(cluster, "ann tasks=2 time_limit=10");
    const struct job *next = submit(cluster, "bob time_limit=4");

    rig_wait(cluster, 115);
    assert_true(job_is_pending(next));
    rig_wait(cluster, 10);
    assert_string_equal(sched_reason(cluster->core, next), RUNS);
}

TEST(a_cluster_counts_its_own_use_without_dbd_and_through_a_restart)
{
    g_autoptr(test_rig) cluster = accounts_start("", "science: group_tres_minutes=cpu=8; normal! usage_factor=2");
    uint32_t id = job_id(submit(cluster, "ann tasks=2"));
    rig_wait(cluster, 60);
    rig_restart(cluster, NULL);
    rig_wait(cluster, 55);
    assert_int_equal(jobs_find(cluster->core, id)->status.state, JOB_STATE__RUNNING);

    rig_wait(cluster, 10);

    assert_int_equal(jobs_find(cluster->core, id)->status.state, JOB_STATE__TIMEOUT);
    assert_string_equal(sched_reason(cluster->core, submit(cluster, "cat")), "AssocGrpCPUMinutesLimit");
}

/* All of a cluster's use, as dbd would send it: so much by ann, in QOS normal. */
static void report_usage(struct rig *cluster, const char *from, uint32_t half_life, const char *counter, double value)
{
    static const char *const payers[] = {"account=root", "account=science", "account=phys", "account=phys user=ann",
                                         "qos=normal"};
    UsageCounters *counters = PB_NEW(cluster->pool, usage_counters);
    counters->cluster = from;
    counters->half_life = half_life;
    PB_SET(counters, complete, true);
    for (size_t i = 0; value > 0 && i < G_N_ELEMENTS(payers); i++) {
        UsageEntry *entry = PB_NEW(cluster->pool, usage_entry);
        rig_set_fields(entry, payers[i], cluster->pool);
        entry->at = cluster->core->now;
        PB_ADD(cluster->pool, entry, counters, PB_NEW(cluster->pool, counter));
        entry->counters[0]->name = counter;
        entry->counters[0]->value = value;
        PB_ADD(cluster->pool, counters, entries, entry);
    }
    rig_tell(cluster, FROM_DBD, VERB__USAGE_PUT, counters);
}

TEST(used_minutes_fade_unless_the_qos_says_no_decay_and_a_reset_forgets_them)
{
    g_autoptr(test_rig) cluster = accounts_start(
        "PriorityDecayHalfLife=1\n", "phys: group_tres_minutes=cpu=5; normal: group_wall=9; normal! flags=NoDecay");
    report_usage(cluster, "alpha", 60, "cpu", 600);
    const struct job *fading = submit(cluster, "ann qos=high");
    rig_wait(cluster, 55);
    assert_string_equal(sched_reason(cluster->core, fading), "AssocGrpCPUMinutesLimit");
    rig_wait(cluster, 15);
    assert_string_equal(sched_reason(cluster->core, fading), RUNS);

    report_usage(cluster, "alpha", 60, COUNTER_WALL, 600);
    const struct job *lasting = submit(cluster, "cat");
    rig_wait(cluster, 300);
    assert_string_equal(sched_reason(cluster->core, lasting), "QOSGrpWallLimit");
    report_usage(cluster, "alpha", 60, COUNTER_WALL, 0);
    assert_string_equal(sched_reason(cluster->core, lasting), RUNS);
}

TEST(only_the_use_of_members_with_the_same_half_life_lowers_the_factor)
{
    static const struct {
        const char *conf, *from;
        uint32_t half_life, priority;
    } cases[] = {
        {"", "alpha", 0, 62},
        {"", "beta", 0, 62},
        {"", "beta", 60, 1000},
        {"", "gamma", 0, 1000},
        {"PriorityFlags=NO_FAIR_TREE,LOCAL_USAGE\n", "beta", 0, 1000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *conf = g_strconcat("PriorityWeightFairshare=1000\n", cases[i].conf, NULL);
        g_autoptr(test_rig) cluster = accounts_start(conf, "root: group_jobs=0");
        uint32_t id = job_id(submit(cluster, "ann"));

        report_usage(cluster, cases[i].from, cases[i].half_life, COUNTER_USAGE, 5000);
        rig_wait(cluster, 1);
        assert_int_equal(jobs_find(cluster->core, id)->priority, cases[i].priority);
        rig_wait(cluster, 5);
        rig_restart(cluster, NULL);
        assert_int_equal(jobs_find(cluster->core, id)->priority, cases[i].priority);
    }
}

TEST(each_factor_adds_its_weighted_part)
{
    static const struct {
        const char *conf, *settings, *job;
        uint32_t priority;
    } cases[] = {
        {"", "", "ann", 1},
        {"PriorityWeightQOS=1000\n", "normal! priority=1; high! priority=4", "ann nice=50", 200},
        {"PriorityWeightQOS=10\nPriorityFlags=NO_NORMAL_QOS\n", "normal! priority=7", "ann", 70},
        {"PriorityWeightAssoc=1000\n", "ann! priority=1; cat! priority=2", "ann", 500},
        {"PriorityWeightPartition=1000\n", "", "ann", 250},
        {"PriorityWeightPartition=1000\n", "", "ann partition=batch,gated", 1000},
        {"PriorityWeightJobSize=1600\n", "", "ann min_nodes=2 tasks=4", 600},
        {"PriorityWeightJobSize=1600\nPriorityFavorSmall=YES\n", "", "ann min_nodes=2 tasks=4", 1000},
        {"PriorityWeightJobSize=1600\nPriorityFlags=SMALL_RELATIVE_TO_TIME\n", "", "ann tasks=4 time_limit=4", 100},
        {"PriorityWeightTRES=CPU=160,GRES/gpu=800,License/matlab=9\n", "", "ann gres_per_node=gpu licenses=matlab:9",
         119},
        {"PriorityWeightAge=1000\nPriorityMaxAge=8\n", "", "ann", 250},
        {"PriorityWeightAge=1000\nPriorityMaxAge=1\n", "", "ann", 1000},
        {"PriorityWeightAge=1000\nPriorityMaxAge=8\n", "", "ann begin_time=2000000000", 1},
        {"PriorityWeightAge=1000\nPriorityMaxAge=8\nPriorityFlags=ACCRUE_ALWAYS\n", "", "ann begin_time=2000000000",
         250},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *settings =
            g_strconcat("root: group_jobs=0", *cases[i].settings ? "; " : "", cases[i].settings, NULL);
        g_autoptr(test_rig) cluster = accounts_start(cases[i].conf, settings);
        const struct job *job = submit(cluster, cases[i].job);
        rig_wait(cluster, 120);
        if (job->priority != cases[i].priority)
            fail_msg("%s%s: %u", cases[i].conf, cases[i].job, job->priority);
    }
}

TEST(a_job_past_an_accrue_limit_ages_only_from_when_its_turn_comes)
{
    static const char *const limits[] = {"ann: max_jobs_accrue=1", "science: group_jobs_accrue=1",
                                         "normal: max_jobs_accrue=1", "normal: max_jobs_accrue_per_account=1",
                                         "normal: group_jobs_accrue=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autofree char *settings = g_strconcat("root: group_jobs=0; ", limits[i], NULL);
        g_autoptr(test_rig) cluster = accounts_start("PriorityWeightAge=800\nPriorityMaxAge=8\n", settings);
        const struct job *first = submit(cluster, "ann");
        const struct job *second = submit(cluster, "ann");
        const struct job *third = submit(cluster, "ann");
        rig_wait(cluster, 120);
        assert_int_equal(first->priority, 200);
        assert_int_equal(second->priority, 1);

        rig_cancel(cluster, job_id(first));
        rig_wait(cluster, 60);

        assert_int_equal(second->priority, 100);
        assert_int_equal(third->priority, 1);
    }
}

TEST(a_job_that_may_not_reserve_lets_smaller_ones_pass)
{
    static const struct {
        const char *settings, *reason;
    } cases[] = {
        {"", "Priority"},
        {"high! flags=NoReserve", RUNS},
        {"high: min_priority_threshold=2", RUNS},
        {"ann: min_priority_threshold=2", RUNS},
        {"ann: min_priority_threshold=2; high: min_priority_threshold=1", "Priority"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(test_rig) cluster = accounts_start("", cases[i].settings);
        submit(cluster, "cat time_limit=1");
        assert_string_equal(sched_reason(cluster->core, submit(cluster, "ann qos=high tasks=16")), "Resources");
        assert_string_equal(sched_reason(cluster->core, submit(cluster, "bob time_limit=2")), cases[i].reason);

        submit(cluster, "cat tasks=16");
        assert_string_equal(sched_reason(cluster->core, submit(cluster, "bob")), "Priority");
    }
}

TEST(an_older_policy_does_not_replace_a_newer)
{
    g_autoptr(test_rig) cluster = accounts_start("", "ann: max_jobs=0");
    rig_tell(cluster, FROM_DBD, VERB__POLICY_PUT, accounts_plain_policy(cluster->pool));
    assert_string_equal(sched_reason(cluster->core, submit(cluster, "ann")), "AssocMaxJobsLimit");
}

TEST(an_ended_job_cannot_be_requeued_past_a_limit_on_submissions)
{
    g_autoptr(test_rig) cluster = accounts_start("", "ann: max_submit_jobs=1");
    uint32_t ended = rig_submit(cluster, "ann", "hold=1", NULL);
    rig_cancel(cluster, ended);
    uint32_t waiting = rig_submit(cluster, "ann", "hold=1", NULL);
    JobControl order = JOB_CONTROL__INIT;
    order.filter = rig_filter(cluster, "%u", ended);
    order.action = JOB_CONTROL__ACTION__REQUEUE;

    assert_int_equal(((const JobFailures *)rig_ask(cluster, "ann", VERB__JOB_CONTROL, &order, NULL))->done, 0);
    rig_cancel(cluster, waiting);
    assert_int_equal(((const JobFailures *)rig_ask(cluster, "ann", VERB__JOB_CONTROL, &order, NULL))->done, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_limit_holds_a_job_with_its_reason_through_a_restart_until_it_is_lifted),
        cmocka_unit_test(each_refusal_names_its_cause),
        cmocka_unit_test(a_job_gets_its_defaults),
        cmocka_unit_test(an_array_runs_as_far_as_its_limit_and_goes_on_as_tasks_end),
        cmocka_unit_test(a_waiting_job_that_loses_its_access_says_so_and_runs_when_it_is_back),
        cmocka_unit_test(minutes_in_flight_drain_as_jobs_run),
        cmocka_unit_test(a_cluster_counts_its_own_use_without_dbd_and_through_a_restart),
        cmocka_unit_test(used_minutes_fade_unless_the_qos_says_no_decay_and_a_reset_forgets_them),
        cmocka_unit_test(only_the_use_of_members_with_the_same_half_life_lowers_the_factor),
        cmocka_unit_test(each_factor_adds_its_weighted_part),
        cmocka_unit_test(a_job_past_an_accrue_limit_ages_only_from_when_its_turn_comes),
        cmocka_unit_test(a_job_that_may_not_reserve_lets_smaller_ones_pass),
        cmocka_unit_test(an_older_policy_does_not_replace_a_newer),
        cmocka_unit_test(an_ended_job_cannot_be_requeued_past_a_limit_on_submissions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
