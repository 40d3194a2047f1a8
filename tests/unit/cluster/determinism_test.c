/* Scenes in which the core acts on many things at once. Each prints a digest of all that the core did, and
 * test_determinism.py compares those between runs whose memory lies differently. */
#include <stdio.h>

#include "cluster/job/table.h"
#include "tests/unit/cluster/accounts.h"
#include "tests/unit/cluster/federation_story.h"
#include "tests/unit/unit.h"

enum {
    JOBS = 16,
    STORIES = 8,
};

static int begin_digest(void **state G_GNUC_UNUSED)
{
    rig_digest = g_checksum_new(G_CHECKSUM_SHA256);
    return 0;
}

static int print_digest(void **state G_GNUC_UNUSED)
{
    printf("digest %s\n", g_checksum_get_string(rig_digest));
    g_clear_pointer(&rig_digest, g_checksum_free);
    return 0;
}

/* Gives the first id. */
static uint32_t start_jobs(struct rig *rig, const char *fields)
{
    uint32_t first = jobs_next_id(rig->core);
    for (int i = 0; i < JOBS; i++)
        rig_submit(rig, i % 2 ? "ann" : "bob", fields, NULL);
    assert_int_equal(g_hash_table_size(rig->core->jobs->active), JOBS);
    return first;
}

static void expect_all(struct rig *rig, uint32_t first, const char *status)
{
    for (uint32_t id = first; id < first + JOBS; id++)
        assert_string_equal(rig_status(rig, id), status);
}

TEST(jobs_that_use_up_an_accounts_minutes_all_end)
{
    g_autoptr(test_rig) rig = accounts_start("", "science: group_tres_minutes=cpu=20");
    uint32_t first = start_jobs(rig, "time_limit=10 mem_per_node=1");
    rig_wait(rig, 120);
    expect_all(rig, first, "TIMEOUT");
}

TEST(jobs_on_nodes_that_slurm_conf_has_lost_all_fail)
{
    g_autoptr(test_rig) rig = rig_new("ClusterName=c\nNodeName=old[1-16]\nPartitionName=p Nodes=ALL Default=YES\n");
    uint32_t first = start_jobs(rig, "requeue=0");
    rig_restart(rig, "ClusterName=c\nNodeName=new\nPartitionName=p Nodes=ALL Default=YES\n");
    expect_all(rig, first, "NODE_FAIL");
}

TEST(held_requests_that_expire_together_are_all_answered)
{
    g_autoptr(test_rig) rig = accounts_start("", "");
    uint32_t first = start_jobs(rig, "mem_per_node=1");
    size_t replies = rig->replies->len;
    for (uint32_t id = first; id < first + JOBS; id++) {
        JobWait wait = JOB_WAIT__INIT;
        wait.id = id;
        PB_SET(&wait, until_ended, true);
        rig_deliver(rig, (struct address){ROLE_FEDD}, rig_request(rig, "root", VERB__JOB_WAIT, &wait));
    }
    rig_settle(rig);
    assert_int_equal(rig->replies->len, replies);
    rig_wait(rig, 30);
    assert_int_equal(rig->replies->len, replies + JOBS);
}

TEST(a_faulty_federation_keeps_its_promises)
{
    story_play_seeds(STORY_TRUE_RULES, STORIES);
    story_play_seeds(STORY_WITH_ALLOCATIONS, STORIES);
}

#define SCENE(name) cmocka_unit_test_setup_teardown(name, begin_digest, print_digest)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(jobs_that_use_up_an_accounts_minutes_all_end),
        SCENE(jobs_on_nodes_that_slurm_conf_has_lost_all_fail),
        SCENE(held_requests_that_expire_together_are_all_answered),
        SCENE(a_faulty_federation_keeps_its_promises),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
