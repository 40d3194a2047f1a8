/* The controller's core: the expressions in a job's options, and any sequence of requests, news and faults. */
#include "cluster/base/request.h"
#include "cluster/core/dispatch.h"
#include "cluster/job/table.h"
#include "cluster/node/machine.h"
#include "common/auth/roles.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/invent.h"
#include "tests/unit/cluster/rig.h"

enum {
    MAX_MOVES = 16,
    MAX_WAIT_SECONDS = 100,
};

static const char conf[] = "ClusterName=alpha\nGresTypes=gpu\nLicenses=matlab:2\nSlurmdTimeout=30\nMinJobAge=60\n"
                           "MaxArraySize=20\nReturnToService=1\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\n"
                           "NodeName=a[1-3] CPUs=2 RealMemory=1000 Feature=x\n"
                           "NodeName=b[1-2] Sockets=2 ThreadsPerCore=2 RealMemory=2000 Feature=y,z Gres=gpu:k:2\n"
                           "PartitionName=p Nodes=ALL Default=YES MaxTime=10\nPartitionName=q Nodes=b[1-2]\n";

static const char *const words[] = {
    "",
    "p",
    "q",
    "p,q",
    "a1",
    "a2",
    "a[1-3]",
    "b[1-2]",
    "ann",
    "alpha",
    "x",
    "x|y",
    "[x*1&y*1]",
    "gpu",
    "gpu:k:2",
    "matlab:1",
    "1",
    "0-5%2",
    "afterok:1",
    "after:2+1?afterany:3",
    "aftercorr:4",
    "singleton",
    "cyclic",
    "arbitrary",
};

/* Job 1 runs on two nodes, 2 waits for it, 3 is an allocation, and 4 is an array. */
static struct rig *busy_rig(void)
{
    struct rig *rig = rig_new(conf);
    nonstop_conf_load(rig->conf, "HotSpareCount=q:1 TimeLimitExtend=2 TimeLimitDelay=1 UserDrainAllow=ALL", NULL);
    rig_submit(rig, "ann", "min_nodes=2 no_kill=1", NULL);
    rig_submit(rig, "ann", "dependency=afterok:1", NULL);
    Submission *placement = rig_submission(rig, "tasks=2");
    placement->has_payload = false;
    rig_ask(rig, "ann", VERB__JOB_SUBMIT, placement, NULL);
    rig_submit(rig, "bob", "array=0-3%1", NULL);
    return rig;
}

/* Whatever happened, the store must open, and ending every job must give everything back. */
static void check_and_free(struct rig *rig)
{
    rig->nodes_silent = false;
    rig_restart(rig, NULL);
    JobSignal cancel = JOB_SIGNAL__INIT;
    cancel.filter = PB_NEW(rig->pool, job_filter);
    PB_ADD(rig->pool, cancel.filter, users, "ann");
    PB_ADD(rig->pool, cancel.filter, users, "bob");
    PB_ADD(rig->pool, cancel.filter, users, "root");
    rig_ask(rig, "root", VERB__JOB_SIGNAL, &cancel, NULL);
    g_assert(rig->core->jobs->unfinished == 0);
    for (size_t i = 0; i < rig->core->machine->node_count; i++) {
        const struct usage *left = &rig->core->machine->usage[i];
        g_assert(left->jobs == 0 && left->cpus == 0 && left->memory == 0 && left->gres[0] == 0);
    }
    rig_free(rig);
}

static void submit_with(struct fuzz_input input, const char *const *fields)
{
    struct rig *rig = busy_rig();
    Submission *submission = rig_submission(rig, "");
    for (; *fields && *input.text; fields++) {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(&job_spec__descriptor, *fields);
        G_STRUCT_MEMBER(const char *, submission->components[0], field->offset) = fuzz_take_line(&input);
    }
    const Submitted *job = rig_ask(rig, "ann", VERB__JOB_SUBMIT, submission, NULL);
    if (job)
        rig_view(rig, job->id);
    rig_exit(rig, 1, 0);
    check_and_free(rig);
}

static void fuzz_dependency(struct fuzz_input input)
{
    submit_with(input, (const char *[]){"dependency", "array", NULL});
}

static void fuzz_constraint(struct fuzz_input input)
{
    submit_with(input, (const char *[]){"features", "gres_per_node", "licenses", "gres_per_job", NULL});
}

static Verb invent_verb(const struct rig *rig, struct inventor *source, enum role sender)
{
    Verb served[UINT8_MAX] = {0};
    size_t count = 0;
    for (size_t i = 0; i < verb__descriptor.n_values; i++) {
        Verb verb = verb__descriptor.values[i].value;
        if (dispatch_find(rig->core, verb) && verb_rule(verb)->senders & (1U << sender))
            served[count++] = verb;
    }
    return served[invent_choice(source, count)];
}

static void *invent_body(struct inventor *source, Verb verb)
{
    return verb_rule(verb)->body ? invent_message(source, verb_rule(verb)->body) : NULL;
}

static void ask_anything(struct rig *rig, struct inventor *source)
{
    const char *user = invent_choice(source, 2) ? "ann" : "root";
    Verb verb = invent_verb(rig, source, ROLE_FEDD);
    rig_ask(rig, user, verb, invent_body(source, verb), NULL);
}

static void submit_script(struct rig *rig, struct inventor *source)
{
    Submission *submission = rig_submission(rig, "");
    submission->components[0] = invent_message(source, &job_spec__descriptor);
    rig_ask(rig, "ann", VERB__JOB_SUBMIT, submission, NULL);
}

static void start_step(struct rig *rig, struct inventor *source)
{
    StepRequest request = STEP_REQUEST__INIT;
    request.job = rig_filter(rig, "%zu", 1 + invent_choice(source, 8))->jobs[0];
    PB_ADD(rig->pool, &request, components, invent_message(source, &step_spec__descriptor));
    PB_SET(&request, stream, batch_name_key("stream"));
    PB_SET(&request, payload, rig_submission(rig, "")->payload);
    rig_ask(rig, "ann", VERB__STEP_CREATE, &request, NULL);
}

static void report_result(struct rig *rig, struct inventor *source)
{
    if (rig->running->len == 0)
        return;
    const Launch *launch = g_ptr_array_remove_index(rig->running, invent_choice(source, rig->running->len));
    StepResults results = STEP_RESULTS__INIT;
    PB_ADD(rig->pool, &results, results, invent_message(source, &step_result__descriptor));
    results.results[0]->key = launch->key;
    rig_tell(rig, (struct address){ROLE_NODED}, VERB__STEP_RESULTS, &results);
}

static void fail_node(struct rig *rig, struct inventor *source)
{
    NodeUpdate update = NODE_UPDATE__INIT;
    update.nodes = rig->core->machine->nodes[invent_choice(source, rig->core->machine->node_count)].conf->name;
    update.reason = "broken";
    PB_SET(&update, change, invent_choice(source, 2) ? NODE_UPDATE__CHANGE__DOWN : NODE_UPDATE__CHANGE__DRAIN);
    rig_ask(rig, "root", VERB__NODE_UPDATE, &update, NULL);
    NonstopOrder order = NONSTOP_ORDER__INIT;
    order.job = rig_filter(rig, "1")->jobs[0];
    order.action = invent_choice(source, NONSTOP_ORDER__ACTION__EXTEND + 1);
    order.nodes = update.nodes;
    rig_ask(rig, "ann", VERB__NONSTOP_ORDER, &order, NULL);
}

static void let_time_pass(struct rig *rig, struct inventor *source)
{
    rig->nodes_silent = invent_choice(source, 4) == 1;
    rig_wait(rig, (int64_t)invent_choice(source, MAX_WAIT_SECONDS));
}

static void restart(struct rig *rig, struct inventor *source)
{
    rig->spool += invent_choice(source, 2);
    rig_restart(rig, NULL);
}

static void fuzz_controller(struct fuzz_input input)
{
    static void (*const moves[])(struct rig *, struct inventor *) = {
        ask_anything,  ask_anything,  ask_anything, submit_script, start_step,
        report_result, let_time_pass, restart,      fail_node,
    };
    struct rig *rig = busy_rig();
    struct inventor source = {input.bytes, words, G_N_ELEMENTS(words), rig->pool};
    for (size_t i = 0; i < MAX_MOVES && source.bytes.len > 0; i++)
        moves[invent_choice(&source, G_N_ELEMENTS(moves))](rig, &source);
    check_and_free(rig);
}

const struct fuzz_target fuzz_targets[] = {
    {"dependency", fuzz_dependency, {"afterok:1:3,after:2+5,singleton", "afternotok:4_1?aftercorr:4\n0-3:1%2", "1"}},
    {"constraint", fuzz_constraint, {"(x|y)&z\ngpu:k:1\nmatlab*2", "[x*2&y*1]", "[x|y]\n\nmatlab\ngpu:3"}},
    {"controller",
     fuzz_controller,
     {"\x03\x0d\x02", "\x04\x02\x05\x01", "\x06\x01\x3c\x07\x01", "\x08\x01\x01\x02\x07"}},
    {0},
};
