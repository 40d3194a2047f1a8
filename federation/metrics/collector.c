#include "federation/metrics/collector.h"

#include <unistd.h>

#include "common/base/each.h"

enum {
    PATIENCE_MS = 3000 /* well within the ten seconds that Prometheus waits */
};

struct survey {
    router *routes;
    arena *pool;
    GPtrArray *questions;
    size_t unanswered;
    uv_timer_t end;
    struct findings found;
    void (*done)(void *context, const struct findings *found);
    void *context;
};

struct question {
    struct errand errand;
    survey *round;
    struct finding *finding; /* NULL in the one for the directory */
};

static void on_closed(uv_handle_t *end)
{
    survey *round = end->data;

    g_ptr_array_unref(round->questions);
    arena_free(round->pool);
    g_free(round);
}

void survey_abandon(survey *round)
{
    EACH_ITEM (struct question, question, round->questions)
        router_cancel(round->routes, &question->errand);
    uv_close((uv_handle_t *)&round->end, on_closed);
}

static void on_end(uv_timer_t *end)
{
    survey *round = end->data;

    survey_abandon(round);
    round->done(round->context, &round->found);
}

static void on_answer(void *context, const Envelope *reply);

static void ask(survey *round, Verb verb, struct finding *finding)
{
    struct question *question = ARENA_NEW(round->pool, struct question, 1);
    Envelope *request = PB_NEW(round->pool, envelope);

    request->verb = verb;
    request->cluster = finding ? finding->cluster->name : NULL;
    request->caller = router_own_caller(round->pool);
    PB_SET(request, dispensable, true);
    *question = (struct question){{request, on_answer, question}, round, finding};
    g_ptr_array_add(round->questions, question);
    round->unanswered++;
    router_ask(round->routes, &question->errand);
}

static void ask_controllers(survey *round, const Directory *listing)
{
    struct findings *found = &round->found;

    found->directory = listing;
    found->clusters = ARENA_NEW(round->pool, struct finding, listing->n_clusters);
    for (size_t i = 0; i < listing->n_clusters; i++) {
        const ClusterEntry *cluster = listing->clusters[i];
        if (!cluster->site)
            continue;
        const bool is_ours = g_str_equal(cluster->site, listing->site);
        struct finding *finding = &found->clusters[found->count++];
        *finding = (struct finding){cluster, cluster->reachable && !is_ours};
        if (cluster->reachable && is_ours)
            ask(round, VERB__DIAGNOSIS, finding);
    }
}

static void on_answer(void *context, const Envelope *reply)
{
    const struct question *question = context;
    survey *round = question->round;

    if (!reply->failure && question->finding) {
        question->finding->diagnosis = pb_unpack(round->pool, &diagnosis__descriptor, reply->body, NULL);
        question->finding->is_up = question->finding->diagnosis != NULL;
    } else if (!reply->failure) {
        ask_controllers(round, pb_unpack(round->pool, &directory__descriptor, reply->body, NULL));
    }
    if (--round->unanswered == 0)
        uv_timer_start(&round->end, on_end, 0, 0);
}

survey *survey_start(uv_loop_t *loop, router *routes, void (*done)(void *context, const struct findings *found),
                     void *context)
{
    survey *round = g_new(survey, 1);

    *round = (survey){routes, arena_new(), g_ptr_array_new(), .done = done, .context = context};
    uv_timer_init(loop, &round->end);
    round->end.data = round;
    uv_timer_start(&round->end, on_end, PATIENCE_MS, 0);
    ask(round, VERB__DIRECTORY, NULL);
    return round;
}
