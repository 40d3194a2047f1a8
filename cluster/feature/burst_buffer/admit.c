/* What is refused at submission. */
#include "cluster/feature/burst_buffer/state.h"
#include "cluster/policy/policy.h"

/* Each round of grants looks at every one of them. */
#define MAX_JOBS 20000U

uint64_t buffers_round_up(const struct core *core, uint64_t size)
{
    uint64_t grain = core->conf->buffers.granularity;
    return (size + grain - 1) / grain * grain;
}

static bool is_promised(const struct core *core, const char *user, const char *name)
{
    EACH_VALUE (const struct use, use, core->buffers->uses)
        EACH_NAMED (named, use->wants)
            if (named->actions & PERSISTENT_CREATE && job_is_pending(use->job) && g_str_equal(named->name, name) &&
                g_str_equal(job_login(use->job), user))
                return true;
    return false;
}

static bool check_named(const struct core *core, const Caller *caller, const struct named_buffer *named, GError **err)
{
    if (named->actions & PERSISTENT_CREATE)
        return core->conf->buffers.flags & BUFFERS_ENABLE_PERSISTENT || policy_is_operator(core, caller) ||
               error_set(err, ERR__DENIED, "only an operator may create a persistent burst buffer");
    return persistent_find(core, caller->user, named->name) || is_promised(core, caller->user, named->name) ||
           error_set(err, ERR__INVALID_BURST_BUFFER, "%s has no persistent buffer \"%s\", and no job to create it",
                     caller->user, named->name);
}

static bool check_wants(const struct core *core, const Caller *caller, const struct directives *wants, GError **err)
{
    const struct buffer_conf *conf = &core->conf->buffers;
    uint64_t total = buffers_round_up(core, wants->size);
    if (wants->pool && g_strcmp0(wants->pool, conf->pool) != 0)
        return error_set(err, ERR__INVALID_BURST_BUFFER, "there is no pool \"%s\"", wants->pool);
    EACH_NAMED (named, wants) {
        if (!check_named(core, caller, named, err))
            return false;
        const PersistentBuffer *existing = persistent_find(core, caller->user, named->name);
        if (named->actions & PERSISTENT_USE)
            total += existing ? existing->size : buffers_round_up(core, named->size);
    }
    return total <= conf->capacity ||
           error_set(err, ERR__INVALID_BURST_BUFFER,
                     "the job's buffers come to %" G_GUINT64_FORMAT "M, and there are only %" G_GUINT64_FORMAT "M",
                     total, conf->capacity);
}

static bool check_room(const struct core *core, uint32_t count, GError **err)
{
    return g_hash_table_size(core->buffers->uses) + count <= MAX_JOBS ||
           error_set(err, count > MAX_JOBS ? ERR__TOO_LARGE : ERR__QUEUE_FULL,
                     "the queue may hold at most %u jobs with burst buffers", MAX_JOBS);
}

/* Moves the lines of all the components to the first, and checks them. */
bool buffers_admit(const struct core *core, const struct request *request, const Submission *submission, uint32_t count,
                   GError **err)
{
    const Caller *caller = request->caller;
    JobSpec *const *components = submission->components;
    arena *pool = request->pool;
    const char *text = NULL;
    for (size_t i = 0; i < submission->n_components; i++) {
        const char *lines = g_steal_pointer(&components[i]->burst_buffer);
        if (lines && *lines)
            text = text ? arena_printf(pool, "%s\n%s", text, lines) : lines;
    }
    if (!text)
        return true;
    components[0]->burst_buffer = text;
    if (!core->conf->buffers.directory)
        return error_set(err, ERR__INVALID_BURST_BUFFER, "cluster \"%s\" has no burst buffers", core->name);
    if (!buffer_conf_admits(&core->conf->buffers, caller->user, caller->uid))
        return error_set(err, ERR__DENIED, "user \"%s\" may not use burst buffers", caller_person(caller));
    const struct directives *wants = directives_parse(text, pool, err);
    return wants && check_wants(core, caller, wants, err) && check_room(core, count, err);
}
