/* Gives out space, in order of priority. What is in use is counted afresh each time, so there is no sum to keep right.
 */
#include "cluster/feature/burst_buffer/state.h"

enum {
    MAX_BUFFERS = 10000,
    MAX_STAGING_IN = 64, /* at once, so that an array does not swamp the file systems */
};

/* What the jobs mean for one persistent buffer. */
struct interest {
    uint64_t first_user; /* the lowest serial of those that will use it */
    bool is_in_use;
    bool is_promised;
    bool is_to_be_destroyed;
};

struct round {
    struct core *core;
    GHashTable *interests; /* by persistent_key */
    GPtrArray *waiting;
    GPtrArray *idle; /* uses with space that their jobs, being held up, do not need yet */
    int64_t free;
    int64_t coming; /* what will be free when the jobs that have space are over */
    unsigned buffer_count;
    unsigned staging_in;
    bool is_reserved; /* the free space is for a job that needs more */
};

static struct interest *interest_in(const struct round *round, const struct use *use, const struct named_buffer *named)
{
    g_autofree char *key = persistent_key(job_login(use->job), named->name);
    struct interest *interest = g_hash_table_lookup(round->interests, key);
    if (!interest) {
        interest = g_memdup2(&(struct interest){UINT64_MAX}, sizeof *interest);
        g_hash_table_insert(round->interests, g_steal_pointer(&key), interest);
    }
    return interest;
}

static void count_interests(const struct round *round, const struct use *use)
{
    bool has_space = use->record->stage != STAGE(UNALLOCATED);
    EACH_NAMED (named, use->wants) {
        struct interest *interest = interest_in(round, use, named);
        if (named->actions & PERSISTENT_USE && (has_space || job_is_pending(use->job)))
            interest->first_user = MIN(interest->first_user, use->record->serial);
        interest->is_in_use |= named->actions & PERSISTENT_USE && has_space;
        interest->is_promised |= named->actions & PERSISTENT_CREATE && job_is_pending(use->job);
        interest->is_to_be_destroyed |= use_destroys(use, named) && has_space;
    }
}

static void survey(struct round *round)
{
    EACH_VALUE (const PersistentBuffer, buffer, round->core->buffers->persistent) {
        round->free -= (int64_t)buffer->size;
        round->buffer_count++;
    }
    EACH_VALUE (struct use, use, round->core->buffers->uses) {
        const BufferUse *record = use->record;
        round->free -= (int64_t)record->size;
        round->coming += record->stage == STAGE(KEPT) ? 0 : (int64_t)record->size;
        round->buffer_count += record->size > 0;
        round->staging_in += record->stage == STAGE(STAGING_IN);
        count_interests(round, use);
        if (!job_is_pending(use->job))
            continue;
        if (record->stage == STAGE(UNALLOCATED) && use->job->status.eligible_time)
            g_ptr_array_add(round->waiting, use);
        if (record->stage == STAGE(STAGED_IN) && !use->job->status.eligible_time && !record->was_used)
            g_ptr_array_add(round->idle, use);
    }
}

/* Why the job can never have its buffers, or NULL. */
static const char *find_fault(const struct round *round, const struct use *use)
{
    const struct core *core = round->core;
    if (!core->conf->buffers.directory)
        return "the cluster no longer has burst buffers";
    if (buffers_round_up(core, use->wants->size) > core->conf->buffers.capacity)
        return "its burst buffer is larger than the Capacity";
    EACH_NAMED (named, use->wants) {
        const PersistentBuffer *buffer = persistent_find(core, job_login(use->job), named->name);
        const struct interest *interest = interest_in(round, use, named);
        if (named->actions & PERSISTENT_USE && !buffer && !interest->is_promised)
            return arena_printf(core->batch->pool, "there is no persistent buffer \"%s\"", named->name);
        if (buffer && named->size > buffer->size && !interest->is_to_be_destroyed)
            return arena_printf(core->batch->pool, "a smaller persistent buffer \"%s\" exists", named->name);
    }
    return NULL;
}

/* A buffer is destroyed after the jobs that use it, or were submitted earlier and will. */
static bool awaits_others(const struct round *round, const struct use *use)
{
    EACH_NAMED (named, use->wants) {
        const struct interest *interest = interest_in(round, use, named);
        bool exists = persistent_find(round->core, job_login(use->job), named->name);
        if (interest->is_to_be_destroyed || (named->actions == PERSISTENT_USE && !exists))
            return true;
        if (use_destroys(use, named) && (interest->is_in_use || interest->first_user < use->record->serial))
            return true;
    }
    return false;
}

static uint64_t need_of(const struct core *core, const struct use *use)
{
    uint64_t need = buffers_round_up(core, use->wants->size);
    EACH_NAMED (named, use->wants)
        if (!persistent_find(core, job_login(use->job), named->name))
            need += buffers_round_up(core, named->size);
    return need;
}

static int64_t freed_by(const struct core *core, const struct use *use)
{
    int64_t freed = 0;
    EACH_NAMED (named, use->wants) {
        const PersistentBuffer *buffer = persistent_find(core, job_login(use->job), named->name);
        freed += buffer && use_destroys(use, named) ? (int64_t)buffer->size : 0;
    }
    return freed;
}

/* A job keeps the free space from those behind it only if waiting will get it the rest. */
static bool find_room(struct round *round, const struct use *use)
{
    int64_t need = (int64_t)need_of(round->core, use), freed = freed_by(round->core, use);
    if (need > freed && (round->is_reserved || need > round->free + freed || round->buffer_count >= MAX_BUFFERS)) {
        round->is_reserved |= need <= round->free + freed + round->coming;
        return false;
    }
    round->free -= need;
    return true;
}

static void give_space(struct round *round, struct use *use)
{
    struct core *core = round->core;
    BufferUse *record = use->record;
    EACH_NAMED (named, use->wants) {
        if (named->actions & PERSISTENT_CREATE && !persistent_find(core, job_login(use->job), named->name)) {
            persistent_create(core, use->job, named);
            round->buffer_count++;
        }
    }
    record->size = buffers_round_up(core, use->wants->size);
    record->since = core->now;
    record->failure = NULL;
    record->folder = arena_printf(use->pool, "%s/%s/job.%u.%" G_GINT64_MODIFIER "x", core->conf->buffers.directory,
                                  core->name, job_id(use->job), core->record.next_serial);
    use_enter(core, use, STAGE(STAGING_IN));
    round->coming += (int64_t)record->size;
    round->buffer_count += record->size > 0;
    round->staging_in++;
    count_interests(round, use);
}

static bool serve(struct round *round, struct use *use)
{
    const char *fault = find_fault(round, use);
    if (fault)
        use_reject(round->core, use, fault);
    else if (round->staging_in < MAX_STAGING_IN && !awaits_others(round, use) && find_room(round, use))
        give_space(round, use);
    else
        return false;
    job_changed(round->core, use->job);
    return true;
}

static int by_priority(const void *left, const void *right)
{
    const struct job *one = (*(struct use *const *)left)->job, *other = (*(struct use *const *)right)->job;
    if (one->priority != other->priority)
        return one->priority > other->priority ? -1 : 1;
    return one->status.serial < other->status.serial ? -1 : 1;
}

bool buffers_grant(struct core *core)
{
    if (!core->buffers->may_grant)
        return false;
    core->buffers->may_grant = false;
    g_autoptr(GHashTable) interests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_autoptr(GPtrArray) idle = g_ptr_array_new();
    struct round round = {core, interests, waiting, idle, .free = (int64_t)core->conf->buffers.capacity};
    survey(&round);
    EACH_ITEM (struct use, use, idle) {
        use_enter(core, use, STAGE(TEARDOWN));
        job_changed(core, use->job);
    }
    g_ptr_array_sort(waiting, by_priority);
    bool has_changed = idle->len > 0;
    EACH_ITEM (struct use, use, waiting)
        has_changed |= serve(&round, use);
    return has_changed;
}
