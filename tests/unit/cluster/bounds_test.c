/* What users type neither outgrows a message nor stays for ever. */
#include "cluster/job/spec.h"
#include "cluster/policy/index.h"
#include "cluster/policy/state.h"
#include "common/base/limits.h"
#include "tests/unit/cluster/rig.h"

#define CONF "ClusterName=solo\nNodeName=n[1-20] CPUs=1\nPartitionName=all Nodes=ALL Default=YES\n"

static char *long_text(struct rig *rig)
{
    return arena_adopt(rig->pool, g_strnfill(500000, 'x'));
}

static Submission *with_components(struct rig *rig, size_t count, const char *comment)
{
    Submission *submission = rig_submission(rig, "hold=1");
    while (submission->n_components < count)
        PB_APPEND(rig->pool, submission, components, pb_copy(rig->pool, submission->components[0]));
    for (size_t i = 0; i < count; i++)
        submission->components[i]->comment = comment;
    return submission;
}

/* Follows the pages, each of which must fit in a message. The jobs' ids must run from 1, in order. */
static uint32_t count_listed(struct rig *rig)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = PB_NEW(rig->pool, job_filter);
    ProtobufCBinaryData cursor = {0};
    uint32_t count = 0;
    do {
        Envelope *request = rig_request(rig, "bob", VERB__JOB_LIST, &query);
        PB_SET(request, cursor, cursor);
        rig_deliver(rig, (struct address){ROLE_FEDD}, request);
        rig_settle(rig);
        const Envelope *reply = rig->replies->pdata[rig->replies->len - 1];
        assert_in_range(reply->body.len, 1, MAX_MESSAGE_BYTES / 2);
        const JobPage *page = rig_reply(rig, request, NULL);
        for (size_t i = 0; i < page->n_jobs; i++)
            assert_int_equal(page->jobs[i]->id, ++count);
        cursor = reply->cursor;
    } while (cursor.len > 0);
    return count;
}

static void a_job_cannot_be_made_too_large_for_a_message(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(CONF);
    g_autoptr(GError) err = NULL;
    assert_null(rig_ask(rig, "ann", VERB__JOB_SUBMIT, with_components(rig, 5, long_text(rig)), &err));
    assert_int_equal(error_code(err), ERR__TOO_LARGE);

    assert_non_null(rig_ask(rig, "ann", VERB__JOB_SUBMIT, with_components(rig, 20, NULL), NULL));
    JobUpdate update = JOB_UPDATE__INIT;
    update.filter = rig_filter(rig, "1");
    update.changes = PB_NEW(rig->pool, job_spec);
    update.changes->comment = long_text(rig);
    const JobFailures *report = rig_ask(rig, "ann", VERB__JOB_UPDATE, &update, NULL);
    assert_int_equal(report->failures[0]->failure->code, ERR__TOO_LARGE);
    assert_null(rig_view(rig, 1)->spec->comment);
}

/* As an earlier release may have stored one. */
static void a_job_that_is_too_large_for_a_page_is_listed_on_several(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(CONF);
    JobSpec changes = JOB_SPEC__INIT;
    changes.comment = long_text(rig);
    rig_submit(rig, "ann", "hold=1", NULL);
    assert_non_null(rig_ask(rig, "ann", VERB__JOB_SUBMIT, with_components(rig, 20, NULL), NULL));
    rig_submit(rig, "ann", "hold=1", NULL);
    for (size_t i = 0; i < 20; i++)
        spec_amend(rig->core, &jobs_find(rig->core, 2)->components[i], &changes);

    assert_int_equal(count_listed(rig), 22);
}

static void text_that_a_job_keeps_once_counts_for_each_field_that_has_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new(CONF);
    Submission *submission = rig_submission(rig, "hold=1");
    JobSpec *spec = submission->components[0];
    char *text = arena_adopt(rig->pool, g_strnfill(50000, '/'));
    spec->name = spec->comment = spec->work_dir = spec->submit_dir = spec->submit_host = spec->command =
        spec->submit_line = spec->input = spec->output = spec->error = text;
    for (size_t i = 0; i < 20; i++)
        assert_non_null(rig_ask(rig, "ann", VERB__JOB_SUBMIT, submission, NULL));

    assert_int_equal(count_listed(rig), 20);
}

static void names_that_users_make_up_are_forgotten_with_their_jobs(void **state G_GNUC_UNUSED)
{
    g_autoptr(test_rig) rig = rig_new("PreemptType=preempt/qos\nPreemptMode=CANCEL\n" CONF);
    const uint32_t kept = rig_submit(rig, "ann", "account=kept hold=1", NULL);
    for (unsigned i = 0; i < 600; i++)
        rig_cancel(rig, rig_submit(rig, "ann", arena_printf(rig->pool, "account=made%u qos=up%u", i, i), NULL));
    rig_wait(rig, 2);

    assert_in_range(g_hash_table_size(rig->core->policy->policy_index->bindings), 1, 300);
    assert_int_equal(g_quark_try_string("made7"), 0);
    assert_int_equal(g_quark_try_string("up7"), 0);
    rig_control(rig, kept, JOB_CONTROL__ACTION__RELEASE);
    assert_string_equal(rig_status(rig, kept), "RUNNING n1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_cannot_be_made_too_large_for_a_message),
        cmocka_unit_test(a_job_that_is_too_large_for_a_page_is_listed_on_several),
        cmocka_unit_test(text_that_a_job_keeps_once_counts_for_each_field_that_has_it),
        cmocka_unit_test(names_that_users_make_up_are_forgotten_with_their_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
