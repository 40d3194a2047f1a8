#include "cli/submit/test_only.h"

#include <time.h>

#include "cli/command/command.h"
#include "common/allocation/allocation.h"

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

void quote_print(struct quoter *quoter, const Forecast *forecast, const char *where)
{
    double cost = 0, worst = 0;
    if (forecast->n_quotes == 0)
        return;
    for (size_t i = 0; i < forecast->n_quotes; i++) {
        cost += forecast->quotes[i]->hours;
        worst += forecast->quotes[i]->worst_hours;
    }
    if (!quoter->has_asked)
        quoter->balances = client_call(
            quoter->link, quoter->pool,
            (struct call){VERB__ALLOCATION_LIST, .request = &(AllocationQuery)ALLOCATION_QUERY__INIT}, NULL);
    quoter->has_asked = true;
    g_autofree char *balance = describe_balance(quoter->balances, forecast, cost, worst);
    command_note("Job %u would cost up to %.2f billing hours%s; %s", forecast->id, cost, where, balance);
}
