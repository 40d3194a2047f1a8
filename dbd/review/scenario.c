/* A proposal is applied to the catalog in memory, by the code that sacctmgr load runs, and never stored. */
#include "dbd/review/handlers.h"

#include "dbd/admin/handlers.h"
#include "dbd/ledger/rollup.h"
#include "dbd/ledger/usage.h"
#include "dbd/policy/policy.h"
#include "proto/review.pb-c.h"

static UsageCounters *usage_before(struct request *request, const ScenarioQuery *query, GError **err)
{
    struct book book;

    if (!book_read(request->link, query->cluster, &book, err))
        return NULL;
    /* The rollups hold use as it fades under the cluster's own half-life. */
    if (query->has_half_life && query->half_life != book.half_life) {
        book.half_life = query->half_life;
        book.rolled_until = NOT_ROLLED;
    }
    g_autoptr(usage_walk) walk = usage_walk_new(&book, NULL);
    return usage_walk_to(walk, request->link, request->pool, CLAMP(query->start_time, 0, request->now), err);
}

bool review_handle_scenario(struct request *request, GError **err)
{
    const ScenarioQuery *query = request->body;
    Scenario *scenario = PB_NEW(request->pool, scenario);
    g_autoptr(catalog) all = admin_load_catalog(request, err);

    request->reply = scenario;
    return all && (!query->proposal || admin_try_grants(request, all, query->proposal, err)) &&
           (scenario->policy = policy_of_catalog(all, query->cluster, err)) &&
           (scenario->usage = usage_before(request, query, err));
}
