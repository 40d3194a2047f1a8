#include "cli/submit/test_only.h"

#include <time.h>

#include "cli/command/command.h"
#include "common/allocation/allocation.h"
#include "common/client/job/cluster_choice.h"
#include "common/text/timestamp.h"

struct test {
    client *link;
    arena *pool;
    bool has_asked;
    const AllocationPage *balances; /* NULL if dbd could not be asked */
};

static void print_forecast(const Forecast *forecast, const char *where)
{
    if (!forecast->has_start_time) {
        command_note("Job %u would wait in partition %s%s (%s)", forecast->id, forecast->partition, where,
                     forecast->reason);
        return;
    }
    g_autofree char *start = timestamp_format_standard(forecast->start_time);
    command_note("Job %u to start at %s using %u processors on nodes %s in partition %s%s", forecast->id, start,
                 forecast->cpus, forecast->nodes, forecast->partition, where);
}

static bool pays(const Forecast *forecast, const Allocation *allocation)
{
    for (size_t i = 0; i < forecast->n_quotes; i++)
        for (size_t j = 0; j < forecast->quotes[i]->n_allocations; j++)
            if (forecast->quotes[i]->allocations[j] == allocation->id)
                return allocation_is_open(allocation, time(NULL));
    return false;
}

static char *describe_balance(const AllocationPage *balances, const Forecast *forecast, double cost, double worst)
{
    g_autoptr(GString) names = g_string_new(NULL);
    double hours = 0;
    for (size_t i = 0; balances && i < balances->n_allocations; i++) {
        const AllocationView *view = balances->allocations[i];
        if (!pays(forecast, view->allocation))
            continue;
        g_string_append_printf(names, "%s%s", names->len ? "," : "", view->allocation->name);
        hours += allocation_free_hours(view);
    }
    if (!balances)
        return g_strdup("the balance is unknown, since skerry-dbd did not answer");
    if (names->len == 0)
        return g_strdup("no allocation is open to pay for it");
    g_autofree char *lack = g_strdup_printf(", so the job would not start on it: that takes %.2f", worst);
    return g_strdup_printf("allocation %s has a balance of %.2f now and %.2f after it%s", names->str, hours,
                           hours - cost, worst > hours ? lack : "");
}

/* Says nothing unless an allocation would pay for the job. */
static void print_cost(struct test *test, const Forecast *forecast, const char *where)
{
    double cost = 0, worst = 0;
    if (forecast->n_quotes == 0)
        return;
    for (size_t i = 0; i < forecast->n_quotes; i++) {
        cost += forecast->quotes[i]->hours;
        worst += forecast->quotes[i]->worst_hours;
    }
    if (!test->has_asked)
        test->balances = client_call(
            test->link, test->pool,
            (struct call){VERB__ALLOCATION_LIST, .request = &(AllocationQuery)ALLOCATION_QUERY__INIT}, NULL);
    test->has_asked = true;
    g_autofree char *balance = describe_balance(test->balances, forecast, cost, worst);
    command_note("Job %u would cost up to %.2f billing hours%s; %s", forecast->id, cost, where, balance);
}

static void print_answer(void *context, const struct cluster_forecast *answer)
{
    struct test *test = context;

    if (!answer->forecast) {
        command_note("Job cannot run on cluster %s: %s", answer->cluster, answer->refusal);
        return;
    }
    const char *where = answer->is_only_cluster ? "" : arena_printf(test->pool, " on cluster %s", answer->cluster);
    print_forecast(answer->forecast, where);
    print_cost(test, answer->forecast, where);
}

bool test_only_print(client *link, Submission *submission, arena *pool, GError **err)
{
    return cluster_choice_test(link, submission, print_answer, &(struct test){link, pool}, pool, err);
}
