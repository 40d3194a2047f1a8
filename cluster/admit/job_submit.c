#include "cluster/admit/job_submit.h"

#include <inttypes.h>

#include "cluster/admit/job_submit_partitions.h"
#include "cluster/base/part.h"
#include "cluster/policy/policy.h"

/* The shell answers every question, and long before this. */
enum {
    ANSWER_WAIT_MS = 600000
};

struct job_submit {
    GHashTable *open; /* a set of the keys of questions; requests are held on those */
    GQueue unsent;
    uint64_t count;
    arena *pool;
    JobSubmitPartition **partitions; /* by index; NULL until the first question */
};

/* A request that fedd repeats gets the same one, so that the script hears of it once. */
static const char *choose_key(struct core *core, const struct request *request)
{
    if (!request->envelope->has_id)
        return arena_printf(request->pool, "%" PRIu64 ".%" PRIu64, core->record.epoch, core->job_submit->count++);
    return arena_printf(request->pool, "%s/%s/%u/%" PRIu64, request->from.site ? request->from.site : "",
                        request->from.instance ? request->from.instance : "", request->caller->uid,
                        request->envelope->id);
}

JobSubmitQuestion *job_submit_begin(struct core *core, struct request *request)
{
    if (!core_runs_job_submit(core) || request->answer || request->expired)
        return NULL;
    JobSubmitQuestion *question = PB_NEW(request->pool, job_submit_question);
    question->key = choose_key(core, request);
    question->cluster = core->name;
    question->caller = (Caller *)request->caller;
    question->default_account = policy_default_account(core, caller_person(request->caller));
    return question;
}

JobSubmitCase *job_submit_add_case(const struct core *core, struct request *request, JobSubmitQuestion *question,
                                   uint32_t id, const JobSpec *spec)
{
    JobSubmitCase *job_case = PB_NEW(request->pool, job_submit_case);
    job_case->id = id;
    job_case->spec = (JobSpec *)spec;
    job_case->host = request->caller->host ? request->caller->host : "";
    job_case->default_qos = policy_default_qos(core, caller_person(request->caller), spec->account);
    PB_ADD(request->pool, question, cases, job_case);
    return job_case;
}

static void add_partitions(struct core *core, struct request *request, JobSubmitQuestion *question)
{
    struct job_submit *job_submit = core->job_submit;
    if (!job_submit->partitions)
        job_submit->partitions = job_submit_describe_partitions(core->machine, job_submit->pool);
    EACH_ITEM (const struct partition, partition, core->machine->partitions) {
        job_submit->partitions[partition->index]->state_up = job_submit_partition_state(partition);
        if (request->caller->is_site_admin ||
            (!partition->conf->root_only && partition_admits_groups(partition, request->caller)))
            PB_ADD(request->pool, question, partitions, job_submit->partitions[partition->index]);
    }
}

bool job_submit_ask(struct core *core, struct request *request, JobSubmitQuestion *question)
{
    if (!question || question->n_cases == 0)
        return false;
    char *subject = g_hash_table_lookup(core->job_submit->open, question->key);
    if (!subject) {
        g_hash_table_add(core->job_submit->open, subject = g_strdup(question->key));
        add_partitions(core, request, question);
        g_queue_push_tail(&core->job_submit->unsent, pb_pack(question));
    }
    return request_hold(core, request, subject, ANSWER_WAIT_MS);
}

static int compare_with_result(const void *id, const void *result)
{
    uint32_t one = *(const uint32_t *)id, other = (*(JobSubmitResult *const *)result)->id;
    return (one > other) - (one < other);
}

JobSpec *job_submit_apply(const struct core *core, struct request *request, uint32_t id, const JobSpec *asked,
                          GError **err)
{
    if (!core_runs_job_submit(core))
        return (JobSpec *)asked;
    const JobSubmitAnswer *answer = request->answer;
    JobSubmitResult **found = answer && answer->n_results ? bsearch(&id, answer->results, answer->n_results,
                                                                    sizeof(JobSubmitResult *), compare_with_result)
                                                          : NULL;
    if (!found) {
        error_set(err, ERR__REFUSED, SUBMIT_SCRIPT_NAME " has not seen the job: try again");
        return NULL;
    }
    const JobSubmitResult *result = *found;
    if (result->notice)
        request_notice(request, result->notice);
    if (result->refusal)
        error_set(err, result->refusal->code, "%s", result->refusal->message);
    return result->refusal ? NULL : result->spec;
}

GBytes *job_submit_next_question(struct core *core)
{
    return g_queue_pop_head(&core->job_submit->unsent);
}

void job_submit_take_answer(struct core *core, const char *key, const JobSubmitAnswer *answer)
{
    const char *subject = g_hash_table_lookup(core->job_submit->open, key);
    if (!subject)
        return;
    requests_answer(core, subject, answer);
    g_hash_table_remove(core->job_submit->open, key);
}

bool job_submit_ask_of_submission(struct core *core, struct request *request, const Payload *payload)
{
    const Submission *asked = request->body;
    JobSubmitQuestion *question = job_submit_begin(core, request);
    if (!question)
        return false;
    question->payload = (Payload *)payload;
    for (size_t i = 0; i < asked->n_components; i++) {
        JobSubmitCase *job_case = job_submit_add_case(core, request, question, i, asked->components[i]);
        job_case->has_component = asked->n_components > 1;
        job_case->component = i;
        PB_SET(job_case, immediate, asked->immediate);
    }
    return job_submit_ask(core, request, question);
}

const Submission *job_submit_submission(const struct core *core, struct request *request, GError **refusal)
{
    const Submission *asked = request->body;
    if (!core_runs_job_submit(core))
        return asked;
    Submission *after_script = arena_copy(request->pool, asked, sizeof *asked);
    after_script->components = ARENA_NEW(request->pool, JobSpec *, asked->n_components);
    for (size_t i = 0; i < asked->n_components; i++)
        if (!(after_script->components[i] = job_submit_apply(core, request, i, asked->components[i], refusal)))
            return asked;
    /* Of its changes, only where the job may run goes into what other clusters are offered. */
    for (size_t i = 0; i < asked->n_components; i++)
        asked->components[i]->clusters = after_script->components[0]->clusters;
    return after_script;
}

static void init(struct core *core)
{
    struct job_submit *job_submit = core->job_submit = g_new0(struct job_submit, 1);
    job_submit->open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    job_submit->pool = arena_new();
}

static void free_state(struct core *core)
{
    struct job_submit *job_submit = core->job_submit;
    g_hash_table_unref(job_submit->open);
    g_queue_clear_full(&job_submit->unsent, (GDestroyNotify)g_bytes_unref);
    arena_free(job_submit->pool);
    g_free(job_submit);
}

const struct part job_submit_part = {
    .init = init,
    .free = free_state,
};
