#include "cluster/admit/job_submit.h"

#include <inttypes.h>

#include "cluster/admit/job_submit_partitions.h"
#include "cluster/base/part.h"
#include "cluster/policy/policy.h"

/* The shell answers every question, and long before this. */
enum {
    ANSWER_WAIT_MS = 600000
};

struct screen {
    GHashTable *open; /* a set of the keys of questions; requests are held on those */
    GQueue unsent;
    uint64_t count;
    arena *pool;
    ScreenPartition **partitions; /* by index; NULL until the first question */
};

/* A request that fedd repeats gets the same one, so that the script hears of it once. */
static const char *choose_key(struct core *core, const struct request *request)
{
    if (!request->envelope->has_id)
        return arena_printf(request->pool, "%" PRIu64 ".%" PRIu64, core->record.epoch, core->screen->count++);
    return arena_printf(request->pool, "%s/%s/%u/%" PRIu64, request->from.site ? request->from.site : "",
                        request->from.instance ? request->from.instance : "", request->caller->uid,
                        request->envelope->id);
}

ScreenQuestion *screen_begin(struct core *core, struct request *request)
{
    if (!core_runs_job_submit(core) || request->answer || request->expired)
        return NULL;
    ScreenQuestion *question = PB_NEW(request->pool, screen_question);
    question->key = choose_key(core, request);
    question->cluster = core->name;
    question->caller = (Caller *)request->caller;
    question->default_account = policy_default_account(core, request->caller->user);
    return question;
}

ScreenCase *screen_add_case(const struct core *core, struct request *request, ScreenQuestion *question, uint32_t id,
                            const JobSpec *spec)
{
    ScreenCase *matter = PB_NEW(request->pool, screen_case);
    matter->id = id;
    matter->spec = (JobSpec *)spec;
    matter->default_qos = policy_default_qos(core, request->caller->user, spec->account);
    PB_ADD(request->pool, question, cases, matter);
    return matter;
}

static void add_partitions(struct core *core, struct request *request, ScreenQuestion *question)
{
    struct screen *screen = core->screen;
    if (!screen->partitions)
        screen->partitions = screen_describe_partitions(core->machine, screen->pool);
    EACH_ITEM (const struct partition, partition, core->machine->partitions) {
        screen->partitions[partition->index]->state_up = screen_partition_state(partition);
        if (request->caller->is_site_admin ||
            (!partition->conf->root_only && partition_admits_groups(partition, request->caller)))
            PB_ADD(request->pool, question, partitions, screen->partitions[partition->index]);
    }
}

bool screen_ask(struct core *core, struct request *request, ScreenQuestion *question)
{
    if (!question || question->n_cases == 0)
        return false;
    char *subject = g_hash_table_lookup(core->screen->open, question->key);
    if (!subject) {
        g_hash_table_add(core->screen->open, subject = g_strdup(question->key));
        add_partitions(core, request, question);
        g_queue_push_tail(&core->screen->unsent, pb_pack(question));
    }
    return request_hold(core, request, subject, ANSWER_WAIT_MS);
}

static int compare_with_ruling(const void *id, const void *ruling)
{
    uint32_t one = *(const uint32_t *)id, other = (*(Ruling *const *)ruling)->id;
    return (one > other) - (one < other);
}

JobSpec *screen_ruling(const struct core *core, struct request *request, uint32_t id, const JobSpec *asked,
                       GError **err)
{
    if (!core_runs_job_submit(core))
        return (JobSpec *)asked;
    const ScreenAnswer *answer = request->answer;
    Ruling **found = answer && answer->n_rulings
                         ? bsearch(&id, answer->rulings, answer->n_rulings, sizeof(Ruling *), compare_with_ruling)
                         : NULL;
    if (!found) {
        error_set(err, ERR__REFUSED, SUBMIT_SCRIPT_NAME " has not seen the job: try again");
        return NULL;
    }
    const Ruling *ruling = *found;
    if (ruling->notice)
        request_notice(request, ruling->notice);
    if (ruling->refusal)
        error_set(err, ruling->refusal->code, "%s", ruling->refusal->message);
    return ruling->refusal ? NULL : ruling->spec;
}

GBytes *screen_next_question(struct core *core)
{
    return g_queue_pop_head(&core->screen->unsent);
}

void screen_take_answer(struct core *core, const char *key, const ScreenAnswer *answer)
{
    const char *subject = g_hash_table_lookup(core->screen->open, key);
    if (!subject)
        return;
    requests_answer(core, subject, answer);
    g_hash_table_remove(core->screen->open, key);
}

bool screen_ask_of_submission(struct core *core, struct request *request, const Payload *payload)
{
    const Submission *asked = request->body;
    ScreenQuestion *question = screen_begin(core, request);
    if (!question)
        return false;
    question->payload = (Payload *)payload;
    for (size_t i = 0; i < asked->n_components; i++) {
        ScreenCase *matter = screen_add_case(core, request, question, i, asked->components[i]);
        matter->has_component = asked->n_components > 1;
        matter->component = i;
        PB_SET(matter, immediate, asked->immediate);
    }
    return screen_ask(core, request, question);
}

const Submission *screen_submission(const struct core *core, struct request *request, GError **refusal)
{
    const Submission *asked = request->body;
    if (!core_runs_job_submit(core))
        return asked;
    Submission *screened = arena_copy(request->pool, asked, sizeof *asked);
    screened->components = ARENA_NEW(request->pool, JobSpec *, asked->n_components);
    for (size_t i = 0; i < asked->n_components; i++)
        if (!(screened->components[i] = screen_ruling(core, request, i, asked->components[i], refusal)))
            return asked;
    /* Of its changes, only where the job may run goes into what other clusters are offered. */
    for (size_t i = 0; i < asked->n_components; i++)
        asked->components[i]->clusters = screened->components[0]->clusters;
    return screened;
}

static void init(struct core *core)
{
    struct screen *screen = core->screen = g_new0(struct screen, 1);
    screen->open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    screen->pool = arena_new();
}

static void free_state(struct core *core)
{
    struct screen *screen = core->screen;
    g_hash_table_unref(screen->open);
    g_queue_clear_full(&screen->unsent, (GDestroyNotify)g_bytes_unref);
    arena_free(screen->pool);
    g_free(screen);
}

const struct part job_submit_part = {
    .init = init,
    .free = free_state,
};
