/* What must hold of any workload, tried on seeded random ones. */

#include "cluster/job/job.h"
#include "cluster/job/table.h"
#include "cluster/node/machine.h"
#include "proto/reservation.pb-c.h"
#include "tests/unit/cluster/accounts.h"

enum {
    SEEDS = 12,
    NODES = 4,
    NODE_CPUS = 4,
    NODE_MEMORY = 4000,
    NODE_GPUS = 2,
    LICENSES = 9,
    MINUTE = 60,
    LONGEST_MINUTES = 8,
};

#define PICK(random, ...) \
    ((const char *[]){__VA_ARGS__}[g_rand_int_range(random, 0, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))])

static const char *random_job(GRand *random, arena *pool)
{
    int minutes = g_rand_int_range(random, 1, LONGEST_MINUTES + 1);
    if (g_rand_int_range(random, 0, 10) == 0)
        return arena_printf(pool, "time_limit=%d tasks=3 : time_limit=%d tasks=6", minutes, minutes);
    const char *size = PICK(random, "", "", "tasks=2", "tasks=3", "tasks=7", "tasks=16", "min_nodes=3", "sharing=1",
                            "required_nodes=n2", "sharing=2");
    const char *extra = PICK(random, "", "", "", "mem_per_node=2500", "gres_per_node=gpu:1", "gres_per_node=gpu:2",
                             "licenses=matlab:4", "licenses=matlab:9");
    return arena_printf(pool, "time_limit=%d %s %s", minutes, size, extra);
}

static uint32_t submit(struct rig *rig, GRand *random, const char *more)
{
    const char *user = PICK(random, "ann", "bob", "cat");
    return rig_submit(rig, user, arena_printf(rig->pool, "%s %s", more, random_job(random, rig->pool)), NULL);
}

static struct job *random_running_job(struct rig *rig, GRand *random, uint32_t last_id)
{
    struct job *job = jobs_find(rig->core, g_rand_int_range(random, 1, (int)last_id + 1));
    return job && job->status.state == JOB_STATE__RUNNING ? job : NULL;
}

/* Counted afresh from the jobs' own placements. */
struct census {
    unsigned cpus[NODES][NODE_CPUS];
    unsigned gpus[NODES][NODE_GPUS];
    uint64_t memory[NODES];
    uint64_t licenses;
};

static void count_placement(struct census *census, const Placement *placement, bool is_running)
{
    census->licenses += tres_count(TRES_LIST(placement, licenses), "matlab");
    for (size_t i = 0; i < placement->n_shares; i++) {
        const NodeShare *share = placement->shares[i];
        int node = share->node[1] - '1';
        assert_int_equal(share->n_cpu_ids, share->cpus);
        for (size_t j = 0; is_running && j < share->n_cpu_ids; j++)
            assert_int_equal(++census->cpus[node][share->cpu_ids[j]], 1);
        for (size_t j = 0; share->n_gres && j < share->gres[0]->n_indexes; j++)
            assert_int_equal(++census->gpus[node][share->gres[0]->indexes[j]], 1);
        census->memory[node] += share->memory;
        assert_in_range(census->memory[node], 0, NODE_MEMORY);
    }
    assert_in_range(census->licenses, 0, LICENSES);
}

static void check_nothing_is_given_twice(const struct rig *rig)
{
    struct census census = {0};
    EACH_VALUE (const struct job, job, rig->core->jobs->active)
        for (size_t i = 0; i < job->component_count; i++)
            count_placement(&census, job->components[i].placement, job->status.state == JOB_STATE__RUNNING);
}

TEST(no_resource_is_ever_over_allocated_and_every_job_runs_in_the_end)
{
    static const char *const modes[] = {"requeue", "suspend", "cancel"};
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *conf = g_strdup_printf("PreemptType=preempt/qos\nPreemptMode=GANG\nSchedulerType=sched/%s\n"
                                                "PartitionName=gang Nodes=n[3-4] OverSubscribe=FORCE:2\n",
                                                seed % 4 ? "backfill" : "builtin");
        g_autofree char *settings =
            g_strdup_printf("high! preempts=normal; normal! preempt_mode=%s grace_seconds=%u; bob: max_jobs=3",
                            modes[seed % 3], seed % 2 * 20);
        g_autoptr(test_rig) rig = accounts_start(conf, settings);
        uint32_t last = 0;
        for (int step = 0; step < 40; step++) {
            if (step % 5 == 4)
                last = rig_submit(rig, "ann", "partition=gang tasks=3 time_limit=2", NULL);
            else
                last = submit(rig, random, PICK(random, "", "", "qos=high", "time_min=1"));
            const struct job *finished = random_running_job(rig, random, last);
            if (finished)
                rig_exit(rig, job_id(finished), 0);
            if (step == 25)
                rig_restart(rig, NULL);
            rig_wait(rig, g_rand_int_range(random, 0, 20));
            check_nothing_is_given_twice(rig);
        }
        for (int minute = 0; rig->core->jobs->unfinished; minute++) {
            assert_in_range(minute, 0, 2 * last * LONGEST_MINUTES);
            rig_wait(rig, MINUTE);
            check_nothing_is_given_twice(rig);
        }
    }
}

static int64_t start_of(struct rig *rig, uint32_t id)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = rig_filter(rig, "%u", id);
    const Envelope *question = rig_request(rig, "root", VERB__JOB_LIST, &query);
    rig_deliver(rig, (struct address){ROLE_FEDD}, question);
    for (rig_settle(rig); !rig_reply(rig, question, NULL); rig_settle(rig))
        rig->now_ms++;
    const JobView *view = ((const JobPage *)rig_reply(rig, question, NULL))->jobs[0];
    assert_true(view->has_start_time);
    return view->start_time;
}

/* Jobs rank by age here, and run to their limits, so each promise can be held to the second. */
TEST(backfill_never_delays_a_job_that_is_booked)
{
    unsigned backfilled = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(test_rig) rig = accounts_start("MinJobAge=0\n", "");
        Reservation outage = RESERVATION__INIT;
        rig_set_fields(&outage, "nodes=n[1-2] minutes=5 users=root flags=maint,hourly", rig->pool);
        PB_SET(&outage, start_time, RIG_EPOCH_SECONDS + 15 * MINUTE);
        assert_true(seed % 2 || rig_ask(rig, "root", VERB__RESERVATION_CREATE, &outage, NULL));
        uint32_t ids[25];
        int64_t promised[G_N_ELEMENTS(ids)];
        for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
            ids[i] = submit(rig, random, "");
            promised[i] = start_of(rig, ids[i]);
            rig_wait(rig, g_rand_int_range(random, 0, MINUTE));
        }
        while (rig->core->jobs->unfinished)
            rig_wait(rig, MINUTE);
        for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
            const JobView *view = rig_view(rig, ids[i]);
            if (view->start_time > promised[i])
                fail_msg("seed %u: job %u started %d s late", seed, ids[i], (int)(view->start_time - promised[i]));
            backfilled += view->backfilled;
        }
    }
    assert_in_range(backfilled, SEEDS, UINT_MAX);
}

TEST(a_wide_job_does_not_starve_in_a_stream_of_small_ones_that_end_early)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(test_rig) rig = accounts_start("", "");
        uint32_t last = 0;
        for (int i = 0; i < 3; i++)
            rig_submit(rig, "bob", arena_printf(rig->pool, "tasks=3 time_limit=%d", LONGEST_MINUTES - i), NULL);
        uint32_t wide = rig_submit(rig, "ann", "tasks=16 licenses=matlab:9 time_limit=30", NULL);
        while (rig_view(rig, wide)->state == JOB_STATE__PENDING) {
            assert_in_range(rig->core->now, 0, RIG_EPOCH_SECONDS + LONGEST_MINUTES * MINUTE - 1);
            last = submit(rig, random, "");
            const struct job *finished = random_running_job(rig, random, last);
            if (finished)
                rig_exit(rig, job_id(finished), 0);
            rig_wait(rig, 20);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_resource_is_ever_over_allocated_and_every_job_runs_in_the_end),
        cmocka_unit_test(backfill_never_delays_a_job_that_is_booked),
        cmocka_unit_test(a_wide_job_does_not_starve_in_a_stream_of_small_ones_that_end_early),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
