/* What one person may do to, and learn of, another's job. ops is an operator, and cy coordinates phys. */
#include "cluster/admit/job_submit.h"
#include "cluster/federation/fed.h"
#include "cluster/policy/policy.h"
#include "common/job/pattern.h"
#include "proto/nonstop.pb-c.h"
#include "proto/reservation.pb-c.h"
#include "proto/why.pb-c.h"
#include "tests/unit/cluster/accounts.h"
#include "tests/unit/cluster/federation_net.h"

static const char conf[] = "ClusterName=alpha\n"
                           "NodeName=n[1-4] CPUs=4\n"
                           "PartitionName=batch Nodes=ALL Default=YES\n"
                           "PartitionName=anns Nodes=ALL AllowGroups=ann\n"
                           "PartitionName=staff Nodes=ALL AllowGroups=ops,cy\n"
                           "PartitionName=phys Nodes=ALL AllowAccounts=phys\n"
                           "PartitionName=nochem Nodes=ALL DenyAccounts=chem\n";

static void add_user(Policy *policy, const char *fields, arena *pool)
{
    PolicyUser *user = PB_NEW(pool, policy_user);
    rig_set_fields(user, fields, pool);
    PB_ADD(pool, policy, users, user);
}

/* ann is in chem too, and cat coordinates it. The allocation, if there is one, is of that account. */
static void publish(struct rig *rig, const char *allocated)
{
    Policy *policy = accounts_plain_policy(rig->pool);
    const Policy *last = policy_current(rig->core);
    policy->version->number = last ? last->version->number + 1 : 1;
    policy->n_members = 0;
    Association *second = pb_copy(rig->pool, policy->associations[policy->n_associations - 1]);
    rig_set_fields(second, "id=8 user=ann is_default=0", rig->pool);
    PB_ADD(rig->pool, policy, associations, second);
    add_user(policy, "name=ops", rig->pool);
    PB_SET(policy->users[0], admin_level, ADMIN_LEVEL__OPERATOR);
    add_user(policy, "name=cy coordinates=phys", rig->pool);
    add_user(policy, "name=cat coordinates=chem", rig->pool);
    add_user(policy, "name=dean coordinates=science", rig->pool);
    if (allocated) {
        PB_ADD(rig->pool, policy, allocations, PB_NEW(rig->pool, allocation));
        rig_set_fields(policy->allocations[0], arena_printf(rig->pool, "id=1 name=a account=%s", allocated), rig->pool);
    }
    rig_tell(rig, FROM_DBD, VERB__POLICY_PUT, policy);
}

static struct rig *start(const char *more_conf)
{
    g_autofree char *whole = g_strconcat(conf, more_conf, NULL);
    struct rig *rig = rig_new(whole);
    publish(rig, NULL);
    return rig;
}

static const char *verdict(const JobFailures *report)
{
    assert_non_null(report);
    return report->n_failures ? report->failures[0]->failure->message : "done";
}

static JobUpdate *update_of(struct rig *rig, uint32_t id, const char *fields)
{
    JobUpdate *update = PB_NEW(rig->pool, job_update);
    update->filter = rig_filter(rig, "%u", id);
    update->changes = PB_NEW(rig->pool, job_spec);
    rig_set_fields(update->changes, fields, rig->pool);
    return update;
}

static const char *edit(struct rig *rig, const char *user, uint32_t id, const char *fields)
{
    return verdict(rig_ask(rig, user, VERB__JOB_UPDATE, update_of(rig, id, fields), NULL));
}

/* job_submit.lua answers with other changes. */
static const char *edit_by_script(struct rig *rig, const char *user, uint32_t id, const char *asked, const char *made)
{
    rig->core->runs_scripts = rig->conf->scripts.has_submit_script = true;
    const Envelope *request = rig_request(rig, user, VERB__JOB_UPDATE, update_of(rig, id, asked));
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    g_autoptr(GBytes) packed = job_submit_next_question(rig->core);
    const JobSubmitQuestion *question = pb_unpack(rig->pool, &job_submit_question__descriptor, pb_bytes(packed), NULL);
    JobSubmitAnswer answer = JOB_SUBMIT_ANSWER__INIT;
    PB_ADD(rig->pool, &answer, results, PB_NEW(rig->pool, job_submit_result));
    answer.results[0]->id = id;
    answer.results[0]->spec = update_of(rig, id, made)->changes;
    job_submit_take_answer(rig->core, question->key, &answer);
    rig_settle(rig);
    return verdict(rig_reply(rig, request, NULL));
}

static const char *control(struct rig *rig, const char *user, uint32_t id, JobControl__Action action)
{
    JobControl order = JOB_CONTROL__INIT;
    order.filter = rig_filter(rig, "%u", id);
    order.action = action;
    return verdict(rig_ask(rig, user, VERB__JOB_CONTROL, &order, NULL));
}

static const char *submit(struct rig *rig, const char *user, const char *fields)
{
    g_autoptr(GError) err = NULL;
    return rig_submit(rig, user, fields, &err) ? "taken" : arena_strdup(rig->pool, err->message);
}

static uint32_t waiting_job(struct rig *rig, const char *user, const char *fields)
{
    return rig_submit(rig, user, arena_printf(rig->pool, "begin_time=1900000000 %s", fields), NULL);
}

static void reserve(struct rig *rig, const char *fields)
{
    Reservation asked = RESERVATION__INIT;
    rig_set_fields(&asked, fields, rig->pool);
    PB_SET(&asked, start_time, RIG_EPOCH_SECONDS);
    PB_SET(&asked, end_time, RIG_EPOCH_SECONDS + 3600);
    assert_non_null(rig_ask(rig, "root", VERB__RESERVATION_CREATE, &asked, NULL));
}

#define assert_says(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)
#define assert_done(text) assert_string_equal(text, "done")

TEST(only_its_owner_changes_what_a_job_runs_reads_or_writes)
{
    static const char *const changes[] = {"work_dir=/x", "work_dir_given=1", "input=/x",
                                          "output=/x",   "error=/x",         "append=0",
                                          "mail_user=x", "mail_types=END",   "warning_signal=9"};
    static const char *const others[] = {"cy", "ops", "root"};
    g_autoptr(test_rig) rig = start("");
    uint32_t job = waiting_job(rig, "ann", "");
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(others); j++)
            assert_says(edit(rig, others[j], job, changes[i]), "only its owner");
        assert_done(edit(rig, "ann", job, changes[i]));
    }
    assert_done(edit(rig, "cy", job, "comment=late time_limit=5"));
}

TEST(anothers_name_for_a_job_reaches_none_of_its_paths)
{
    g_autoptr(test_rig) rig = start("");
    assert_says(edit(rig, "cy", waiting_job(rig, "ann", "name=fit error=%5x.err"), "name=.rc"), "only its owner");
    uint32_t job = waiting_job(rig, "ann", "name=fit");
    assert_done(edit(rig, "cy", job, "name=.rc"));
    assert_done(edit(rig, "ops", job, "name=.profile"));
    assert_done(edit(rig, "ann", job, "output=/%x"));
    rig_restart(rig, NULL);
    assert_string_equal(rig_view(rig, job)->spec->name, ".profile");
    assert_string_equal(arena_adopt(rig->pool, pattern_job_output(rig_view(rig, job))), "/fit");
    assert_done(edit(rig, "ann", job, "name=final"));
    assert_string_equal(arena_adopt(rig->pool, pattern_job_output(rig_view(rig, job))), "/final");
}

TEST(the_submit_script_cannot_make_those_changes_for_another)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = waiting_job(rig, "ann", "output=/mine");
    assert_says(edit_by_script(rig, "cy", job, "comment=x", "output=/x"), "only its owner");
    assert_says(edit_by_script(rig, "cy", job, "output=/x", "comment=x"), "only its owner");
    assert_done(edit_by_script(rig, "cy", job, "comment=x", "comment=x output=/mine"));
    assert_done(edit_by_script(rig, "ann", job, "comment=x", "output=/x"));
}

TEST(other_clusters_get_no_change_that_the_submit_script_kept_from_this_one)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    struct rig *rig = net->rigs[0];
    uint32_t job = waiting_job(rig, "ann", "");
    assert_says(edit_by_script(rig, "ann", job, "nice=-5", "nice=0"), "only an operator");
    assert_says(edit_by_script(rig, "ann", job, "site_factor=5", "nice=0"), "only an operator");
}

TEST(only_its_owner_sends_a_job_to_another_site)
{
    g_autoptr(test_net) net = net_new(1, 3, "");
    struct rig *rig = net->rigs[0];
    uint32_t job = waiting_job(rig, "ann", "clusters=c1");
    fed_peer(rig->core, g_intern_string("c3"))->at_this_site = false;
    assert_says(edit(rig, "root", job, "clusters=all"), "only its owner");
    assert_done(edit(rig, "root", job, "clusters=c1,c2"));
    assert_done(edit(rig, "ann", job, "clusters=all"));
    assert_done(edit(rig, "root", job, "clusters=c1,c3"));
}

TEST(an_edit_is_checked_against_the_owners_groups_even_after_a_restart)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = waiting_job(rig, "ann", "");
    rig_restart(rig, NULL);
    assert_says(edit(rig, "cy", job, "partition=staff"), "group not permitted");
    assert_says(edit(rig, "ops", job, "partition=batch,staff"), "group not permitted");
    assert_done(edit(rig, "cy", job, "partition=anns"));
    assert_done(edit(rig, "ops", job, "time_limit=5"));
}

TEST(a_coordinator_moves_jobs_only_between_their_own_accounts)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = waiting_job(rig, "ann", "account=phys");
    assert_says(edit(rig, "cy", job, "account=CHEM"), "only between");
    assert_done(edit(rig, "dean", job, "account=CHEM"));
    assert_says(edit(rig, "cat", job, "account="), "only between");
    assert_done(edit(rig, "ann", job, "account=phys"));
}

TEST(no_edits_undo_an_operators_priority)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = waiting_job(rig, "ann", "");
    assert_done(edit(rig, "ops", job, "priority=1"));
    for (const char *const *user = (const char *[]){"ann", "cy", NULL}; *user; user++) {
        assert_done(edit(rig, *user, job, "priority=0"));
        assert_says(rig_status(rig, job), "JobHeld");
        assert_says(edit(rig, *user, job, "priority=2"), "only an operator");
        assert_done(control(rig, *user, job, JOB_CONTROL__ACTION__RELEASE));
        assert_int_equal(rig_view(rig, job)->priority, 1);
    }
    assert_done(edit(rig, "ops", job, "priority=0"));
    assert_done(control(rig, "ops", job, JOB_CONTROL__ACTION__RELEASE));
    assert_true(rig_view(rig, job)->priority > 1);
}

TEST(no_edits_undo_an_operators_nice_value_or_time_limit)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = rig_submit(rig, "ann", "time_limit=60 nice=7", NULL);
    assert_done(edit(rig, "ops", job, "time_limit=10"));
    assert_done(control(rig, "ann", job, JOB_CONTROL__ACTION__REQUEUE_HOLD));
    assert_done(edit(rig, "ann", job, "nice=0"));
    assert_done(edit(rig, "ops", job, "nice=100"));
    rig_restart(rig, NULL);

    assert_done(edit(rig, "ann", job, "time_limit=5 nice=200"));
    assert_says(edit(rig, "ann", job, "time_limit=11"), "an operator limited the job to 10");
    assert_says(edit(rig, "cy", job, "time_limit=0"), "an operator limited the job to 10");
    assert_says(edit(rig, "ann", job, "nice=99"), "an operator set the job's nice value to 100");
    assert_done(edit(rig, "ann", job, "time_limit=10 nice=100"));
    assert_done(edit(rig, "ops", job, "time_limit=30 nice=0"));
    assert_done(edit(rig, "ann", job, "time_limit=30 nice=0"));
}

TEST(a_coordinator_lifts_a_coordinators_hold_but_not_an_operators)
{
    g_autoptr(test_rig) rig = start("");
    uint32_t job = waiting_job(rig, "cat", "");
    assert_done(control(rig, "ops", job, JOB_CONTROL__ACTION__HOLD));
    assert_done(control(rig, "cat", job, JOB_CONTROL__ACTION__HOLD));
    assert_says(control(rig, "cat", job, JOB_CONTROL__ACTION__USER_HOLD), "held by an administrator");
    assert_says(control(rig, "cat", job, JOB_CONTROL__ACTION__RELEASE), "held by an administrator");

    job = waiting_job(rig, "ann", "");
    assert_done(control(rig, "cy", job, JOB_CONTROL__ACTION__HOLD));
    assert_string_equal(rig_status(rig, job), "PENDING JobHeldAdmin");
    assert_says(control(rig, "ann", job, JOB_CONTROL__ACTION__RELEASE), "held by an administrator");
    assert_done(control(rig, "cy", job, JOB_CONTROL__ACTION__RELEASE));
}

TEST(what_an_operator_did_at_the_holder_outlasts_a_requeue)
{
    g_autoptr(test_net) net = net_new(1, 2, "");
    struct rig *origin = net->rigs[0], *holder = net->rigs[1];
    rig_submit(origin, "bob", "tasks=4", NULL);
    uint32_t job = rig_submit(origin, "ann", "time_limit=60", NULL);
    net_drain(net);
    assert_done(edit(holder, "root", job, "time_limit=10"));
    assert_done(control(holder, "root", job, JOB_CONTROL__ACTION__HOLD));
    assert_done(control(holder, "ann", job, JOB_CONTROL__ACTION__REQUEUE));
    net_drain(net);

    assert_says(control(origin, "ann", job, JOB_CONTROL__ACTION__RELEASE), "held by an administrator");
    assert_says(edit(origin, "ann", job, "time_limit=60"), "an operator limited the job to 10");
    assert_done(control(origin, "root", job, JOB_CONTROL__ACTION__RELEASE));
    net_drain(net);
    assert_int_equal(rig_view(holder, job)->spec->time_limit, 10);
}

TEST(membership_counts_for_a_list_of_accounts)
{
    g_autoptr(test_rig) rig = start("");
    assert_string_equal(submit(rig, "cat", "account=nonesuch"), "taken");
    assert_string_equal(submit(rig, "bob", "partition=phys"), "taken");
    assert_says(submit(rig, "cat", "account=phys partition=phys"), "is not in account");
    assert_says(submit(rig, "cat", "account=nonesuch partition=nochem"), "is not in account");
    assert_says(edit(rig, "cat", waiting_job(rig, "cat", "account=phys"), "partition=phys"), "is not in account");

    reserve(rig, "name=course nodes=n4 accounts=phys");
    assert_string_equal(submit(rig, "bob", "reservation=course"), "taken");
    assert_says(submit(rig, "cat", "account=phys reservation=course"), "is not for user");
}

TEST(membership_counts_where_there_is_an_allocation)
{
    g_autoptr(test_rig) rig = start("");
    publish(rig, "phys");
    assert_says(submit(rig, "bob", "time_limit=5 account=nonesuch"), "is not in account");
    assert_says(submit(rig, "bob", "time_limit=5 account=chem"), "is not in account");
    assert_says(submit(rig, "stranger", "time_limit=5 account=phys"), "is not in account");
    assert_says(submit(rig, "bob", "time_limit=5 qos=gate"), "may not use QOS");
    assert_string_equal(submit(rig, "stranger", "time_limit=5"), "taken");
    publish(rig, "root");
    assert_says(submit(rig, "stranger", "time_limit=5"), "has no default account");
}

static const char *why(struct rig *rig, const char *user, uint32_t id)
{
    WhyQuery query = WHY_QUERY__INIT;
    query.job = rig_filter(rig, "%u", id)->jobs[0];
    const Envelope *request = rig_request(rig, user, VERB__JOB_WHY, &query);
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    for (rig_settle(rig); !rig_reply(rig, request, NULL); rig_settle(rig))
        rig->now_ms++;
    const Prospect *here = ((const Explanation *)rig_reply(rig, request, NULL))->prospects[0];
    const char *text = "";
    for (size_t i = 0; i < here->n_causes; i++) {
        const Cause *cause = here->causes[i];
        text = arena_printf(rig->pool, "%s%s%s; ", text, cause->text,
                            cause->nodes || cause->has_used || cause->has_jobs ? " (with figures)" : "");
    }
    return text;
}

TEST(why_shows_no_private_reservation)
{
    g_autoptr(test_rig) rig = start("PrivateData=reservations\n");
    reserve(rig, "name=course nodes=n4 users=bob");
    assert_string_equal(why(rig, "ann", rig_submit(rig, "ann", "required_nodes=n4", NULL)),
                        "nodes that it needs are reserved; ");
    assert_says(why(rig, "bob", rig_submit(rig, "bob", "required_nodes=n4", NULL)), "\"course\" has n4");
}

TEST(why_shows_no_private_jobs_use_or_partitions)
{
    g_autoptr(test_rig) rig = accounts_start("PrivateData=jobs,partitions\n", "phys: group_tres=cpu=16");
    rig_submit(rig, "bob", "tasks=16", NULL);
    rig_submit(rig, "cat", "tasks=16", NULL);
    uint32_t job = rig_submit(rig, "ann", "nice=5", NULL);
    assert_string_equal(
        why(rig, "ann", job),
        "GrpTRES of account \"phys\" is cpu=16, and the job asks for 1; "
        "it needs cpu=1,mem=100M,node=1, which is not free; it is not first in the queue for its nodes; ");
    assert_says(why(rig, "root", job), "with 16 in use");
    assert_says(why(rig, "ann", rig_submit(rig, "ann", "time_limit=200", NULL)), "is outside the MaxTime");
}

TEST(why_shows_no_private_nodes)
{
    g_autoptr(test_rig) rig = start("PrivateData=nodes\nDownNodes=n4 Reason=secret\n");
    uint32_t job = rig_submit(rig, "ann", "min_nodes=4", NULL);
    assert_string_equal(why(rig, "ann", job), "it cannot do without nodes that are not available; ");
    assert_says(why(rig, "ops", job), "secret");
}

static const char *depend(struct rig *rig, const char *user, uint32_t parent, const char *task)
{
    return submit(rig, user, arena_printf(rig->pool, "hold=1 dependency=afterok:%u%s", parent, task));
}

TEST(a_private_job_is_no_parent_for_others_even_when_it_has_left_the_queue)
{
    g_autoptr(test_rig) rig = start("PrivateData=jobs\nMinJobAge=10\n");
    uint32_t job = rig_submit(rig, "ann", "", NULL), array = rig_submit(rig, "ann", "array=1-2 hold=1", NULL);
    assert_string_equal(depend(rig, "bob", 999, ""), "there is no job 999 that bob may see");
    assert_string_equal(depend(rig, "bob", job, ""), "there is no job 1 that bob may see");
    assert_says(depend(rig, "bob", array, "_1"), "that bob may see");
    assert_says(edit(rig, "ops", waiting_job(rig, "bob", ""), "dependency=afterok:1"), "that bob may see");
    assert_string_equal(depend(rig, "ops", job, ""), "taken");
    assert_string_equal(depend(rig, "cy", job, ""), "taken");

    rig_exit(rig, job, 1);
    rig_cancel(rig, array);
    rig_wait(rig, 60);
    rig_restart(rig, NULL);
    assert_string_equal(rig_status(rig, job), "gone");
    assert_says(depend(rig, "bob", job, ""), "that bob may see");
    assert_says(depend(rig, "bob", array, ""), "that bob may see");
    assert_string_equal(depend(rig, "ann", job, ""), "taken");
    assert_string_equal(depend(rig, "ann", array, "_2"), "taken");
}

TEST(a_coordinator_gives_a_members_job_no_parent_that_only_the_member_may_see)
{
    g_autoptr(test_rig) rig = start("PrivateData=jobs\n");
    rig_submit(rig, "ann", "account=chem", NULL);
    uint32_t job = waiting_job(rig, "ann", "account=phys");
    assert_string_equal(edit(rig, "cy", job, "dependency=afterok:1"), "there is no job 1 that cy may see");
    assert_string_equal(edit(rig, "dean", job, "dependency=afterok:1"), "done");
}

static const char *wait_for_tasks(struct rig *rig, const char *user, uint32_t array, const char *tasks)
{
    g_autoptr(GError) err = NULL;
    JobWait wait = JOB_WAIT__INIT;
    rig_set_fields(&wait, arena_printf(rig->pool, "id=%u until_ended=1 at_once=1 tasks=%s", array, tasks), rig->pool);
    return rig_ask(rig, user, VERB__JOB_WAIT, &wait, &err) ? "answered" : arena_strdup(rig->pool, err->message);
}

TEST(a_wait_tells_nothing_of_a_private_arrays_tasks)
{
    g_autoptr(test_rig) rig = start("PrivateData=jobs\n");
    uint32_t array = rig_submit(rig, "ann", "array=1-2", NULL);
    assert_string_equal(wait_for_tasks(rig, "bob", array, "2"), "the queue has no job 1_2");
    assert_string_equal(wait_for_tasks(rig, "bob", array, "3"), "the queue has no job 1_3");
    assert_string_equal(wait_for_tasks(rig, "ann", array, "2"), "answered");
    assert_says(wait_for_tasks(rig, "ann", array, "3"), "lacks some of the tasks");
}

TEST(a_private_job_on_another_cluster_fails_others_dependencies_however_it_ends)
{
    g_autoptr(test_net) net = net_new(1, 2, "PrivateData=jobs\n");
    struct rig *rig = net->rigs[0];
    uint32_t parent = rig_submit(net->rigs[1], "ann", "", NULL), children[2];
    const char *const users[] = {"ann", "bob"};
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        const char *fields = arena_printf(rig->pool, "dependency=afterok:%u", parent);
        const Envelope *request = rig_request(rig, users[i], VERB__JOB_SUBMIT, rig_submission(rig, fields));
        rig_deliver(rig, (struct address){ROLE_FEDD}, request);
        rig_settle(rig);
        net_advance(net, 2); /* with no answer from the parent's origin */
        children[i] = ((const Submitted *)rig_reply(rig, request, NULL))->id;
    }
    rig_exit(net->rigs[1], parent, 0);
    net_run(net, 5);
    assert_says(rig_status(rig, children[0]), "RUNNING");
    assert_string_equal(rig_status(rig, children[1]), "PENDING DependencyNeverSatisfied");
}

static const char *refusal(struct rig *rig, const char *user, Verb verb, const void *body)
{
    g_autoptr(GError) err = NULL;
    return rig_ask(rig, user, verb, body, &err) ? "answered" : arena_strdup(rig->pool, err->message);
}

/* What each request about a job's steps is answered with. */
static const char *ask_of_steps(struct rig *rig, const char *user, const char *name)
{
    JobRef *ref = rig_filter(rig, "%s", name)->jobs[0];
    StepRequest create = STEP_REQUEST__INIT;
    create.job = ref;
    create.has_stream = true;
    PB_ADD(rig->pool, &create, components, PB_NEW(rig->pool, step_spec));
    NonstopQuery query = NONSTOP_QUERY__INIT;
    query.job = ref;
    return arena_printf(rig->pool, "%s; %s; %s", refusal(rig, user, VERB__STEP_CREATE, &create),
                        refusal(rig, user, VERB__JOB_ATTEND, ref), refusal(rig, user, VERB__NONSTOP_SHOW, &query));
}

TEST(to_a_request_about_steps_a_private_job_is_like_one_that_never_was)
{
    g_autoptr(test_rig) rig = start("PrivateData=jobs\n");
    g_autoptr(test_rig) empty = start("PrivateData=jobs\n");
    rig_submit(rig, "ann", "tasks=1 : tasks=1", NULL);
    rig_submit(rig, "ann", "array=1-2", NULL);
    const char *const names[] = {"1", "2", "1+5", "3_1", "3_9"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_string_equal(ask_of_steps(rig, "bob", names[i]), ask_of_steps(empty, "bob", names[i]));
    assert_says(ask_of_steps(rig, "cy", "1"), "job 1 belongs to another user");
}

static const char *edit_unanswered(struct net *net, const char *user, uint32_t id, uint32_t parent)
{
    struct rig *rig = net->rigs[0];
    const char *fields = arena_printf(rig->pool, "dependency=afterok:%u", parent);
    const Envelope *request = rig_request(rig, user, VERB__JOB_UPDATE, update_of(rig, id, fields));
    rig_deliver(rig, (struct address){ROLE_FEDD}, request);
    rig_settle(rig);
    net_advance(net, 2);
    return verdict(rig_reply(rig, request, NULL));
}

TEST(a_coordinator_gives_a_members_job_no_parent_whose_origin_has_not_answered)
{
    g_autoptr(test_net) net = net_new(1, 2, "PrivateData=jobs\n");
    struct rig *rig = net->rigs[0];
    Policy *policy = accounts_plain_policy(rig->pool);
    const Policy *last = pb_copy(rig->pool, policy_current(rig->core));
    rig_set_fields(policy, "cluster=c1 federation=test", rig->pool);
    policy->version = last->version;
    policy->version->number++;
    policy->members = last->members;
    policy->n_members = last->n_members;
    add_user(policy, "name=cy coordinates=phys", rig->pool);
    rig_tell(rig, FROM_DBD, VERB__POLICY_PUT, policy);
    const uint32_t parent = rig_submit(net->rigs[1], "ann", "", NULL), job = waiting_job(rig, "ann", "account=phys");

    assert_says(edit_unanswered(net, "cy", job, parent), "cluster \"c2\" has not said whether cy may see");
    assert_string_equal(edit_unanswered(net, "root", job, parent), "done");
    assert_string_equal(edit_unanswered(net, "ann", job, parent), "done");
}

static const char *cancel_failures(struct rig *rig, const char *user, const char *name)
{
    JobSignal order = JOB_SIGNAL__INIT;
    order.filter = rig_filter(rig, "%s", name);
    const JobFailures *report = rig_ask(rig, user, VERB__JOB_SIGNAL, &order, NULL);
    assert_int_equal(report->n_failures, 1);
    return arena_printf(rig->pool, "%s: %s", report->failures[0]->job, verdict(report));
}

TEST(to_scancel_a_private_job_is_like_one_that_never_was)
{
    g_autoptr(test_rig) rig = start("PrivateData=jobs\n");
    g_autoptr(test_rig) empty = start("PrivateData=jobs\n");
    rig_submit(rig, "ann", "tasks=1 : tasks=1", NULL);
    rig_submit(rig, "ann", "array=1-2", NULL);
    const char *const names[] = {"1", "2", "1+1", "3", "3_1", "3_9"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_string_equal(cancel_failures(rig, "bob", names[i]), cancel_failures(empty, "bob", names[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_its_owner_changes_what_a_job_runs_reads_or_writes),
        cmocka_unit_test(anothers_name_for_a_job_reaches_none_of_its_paths),
        cmocka_unit_test(the_submit_script_cannot_make_those_changes_for_another),
        cmocka_unit_test(other_clusters_get_no_change_that_the_submit_script_kept_from_this_one),
        cmocka_unit_test(only_its_owner_sends_a_job_to_another_site),
        cmocka_unit_test(an_edit_is_checked_against_the_owners_groups_even_after_a_restart),
        cmocka_unit_test(a_coordinator_moves_jobs_only_between_their_own_accounts),
        cmocka_unit_test(no_edits_undo_an_operators_priority),
        cmocka_unit_test(no_edits_undo_an_operators_nice_value_or_time_limit),
        cmocka_unit_test(a_coordinator_lifts_a_coordinators_hold_but_not_an_operators),
        cmocka_unit_test(what_an_operator_did_at_the_holder_outlasts_a_requeue),
        cmocka_unit_test(membership_counts_for_a_list_of_accounts),
        cmocka_unit_test(membership_counts_where_there_is_an_allocation),
        cmocka_unit_test(why_shows_no_private_reservation),
        cmocka_unit_test(why_shows_no_private_jobs_use_or_partitions),
        cmocka_unit_test(why_shows_no_private_nodes),
        cmocka_unit_test(a_private_job_is_no_parent_for_others_even_when_it_has_left_the_queue),
        cmocka_unit_test(a_coordinator_gives_a_members_job_no_parent_that_only_the_member_may_see),
        cmocka_unit_test(a_wait_tells_nothing_of_a_private_arrays_tasks),
        cmocka_unit_test(a_private_job_on_another_cluster_fails_others_dependencies_however_it_ends),
        cmocka_unit_test(to_a_request_about_steps_a_private_job_is_like_one_that_never_was),
        cmocka_unit_test(a_coordinator_gives_a_members_job_no_parent_whose_origin_has_not_answered),
        cmocka_unit_test(to_scancel_a_private_job_is_like_one_that_never_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
