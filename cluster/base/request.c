#include "cluster/base/request.h"

#include "cluster/base/part.h"

enum {
    MAX_NOTICES = 16
};

struct requests {
    GHashTable *held; /* subject to a GPtrArray of struct request */
    GQueue woken;
    uint64_t last_number;
};

void request_free(void *request)
{
    arena_free(((struct request *)request)->pool);
}

bool request_hold(struct core *core, struct request *request, const void *subject, int64_t milliseconds)
{
    request->held_on = subject;
    if (!request->held_until_ms)
        request->held_until_ms = core->now_ms + milliseconds;
    return true;
}

void request_notice(struct request *request, const char *text)
{
    for (size_t i = 0; i < request->n_notices; i++)
        if (g_str_equal(request->notices[i], text))
            return;
    if (request->n_notices < MAX_NOTICES)
        PB_ADD(request->pool, request, notices, text);
}

/* fedd repeats a request that it has had no answer to; one copy is enough. */
static gboolean same_request(const void *left, const void *right)
{
    const struct request *one = left, *other = right;
    return one->envelope->id == other->envelope->id && one->from.site == other->from.site &&
           one->from.cluster == other->from.cluster && one->from.instance == other->from.instance;
}

void request_put_aside(struct core *core, struct request *request)
{
    request->number = ++core->requests->last_number;
    GPtrArray *waiting = g_hash_table_lookup(core->requests->held, request->held_on);
    if (!waiting) {
        waiting = g_ptr_array_new_with_free_func(request_free);
        g_hash_table_insert(core->requests->held, (void *)request->held_on, waiting);
    }
    if (g_ptr_array_find_with_equal_func(waiting, request, same_request, NULL))
        request_free(request);
    else
        g_ptr_array_add(waiting, request);
}

void requests_wake(struct core *core, const void *subject)
{
    GPtrArray *waiting = g_hash_table_lookup(core->requests->held, subject);
    if (!waiting)
        return;
    EACH_ITEM (struct request, request, waiting)
        g_queue_push_tail(&core->requests->woken, request);
    g_ptr_array_set_free_func(waiting, NULL);
    g_hash_table_remove(core->requests->held, subject);
}

void requests_answer(struct core *core, const void *subject, const void *answer)
{
    const GPtrArray *waiting = g_hash_table_lookup(core->requests->held, subject);
    if (!waiting)
        return;
    EACH_ITEM (struct request, request, waiting) {
        request->answer = pb_copy(request->pool, answer);
        request->held_until_ms = 0;
    }
    requests_wake(core, subject);
}

struct request *requests_next_woken(struct core *core)
{
    return g_queue_pop_head(&core->requests->woken);
}

static int longest_held_first(const void *left, const void *right)
{
    return (*(struct request *const *)left)->number < (*(struct request *const *)right)->number ? -1 : 1;
}

/* Wakes those that are held until that time or sooner, in the order in which they were put aside. */
static void wake_until(struct requests *requests, int64_t until_ms, int64_t now_ms)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    GHashTableIter each;
    GPtrArray *waiting;
    for (g_hash_table_iter_init(&each, requests->held); g_hash_table_iter_next(&each, NULL, (void **)&waiting);) {
        for (size_t i = waiting->len; i-- > 0;)
            if (((const struct request *)waiting->pdata[i])->held_until_ms <= until_ms)
                g_ptr_array_add(due, g_ptr_array_steal_index(waiting, i));
        if (waiting->len == 0)
            g_hash_table_iter_remove(&each);
    }
    g_ptr_array_sort(due, longest_held_first);
    EACH_ITEM (struct request, request, due) {
        request->expired = request->held_until_ms <= now_ms;
        g_queue_push_tail(&requests->woken, request);
    }
}

static void expire(struct core *core)
{
    wake_until(core->requests, core->now_ms, core->now_ms);
}

static void take_over(struct core *core)
{
    if (!core->predecessor)
        return;
    struct requests *old = core->predecessor->requests;
    wake_until(old, INT64_MAX, core->now_ms - core->clock_step_ms);
    for (const GList *link = old->woken.head; link; link = link->next) {
        struct request *request = link->data;
        request->held_until_ms += request->held_until_ms ? core->clock_step_ms : 0;
    }
    core->requests->woken = old->woken;
    g_queue_init(&old->woken);
}

static void init(struct core *core)
{
    struct requests *requests = core->requests = g_new0(struct requests, 1);
    requests->held = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void free_state(struct core *core)
{
    struct requests *requests = core->requests;
    g_hash_table_unref(requests->held);
    g_queue_clear_full(&requests->woken, request_free);
    g_free(requests);
}

const struct part held_request_part = {
    .init = init,
    .free = free_state,
    .start = take_over,
    .tick = expire,
};
