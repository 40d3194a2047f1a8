/* A proposal is applied to the catalog in memory, by the code that sacctmgr load runs, and never stored. */
#include "dbd/review/handlers.h"

#include "dbd/admin/handlers.h"
#include "dbd/ledger/rollup.h"
#include "dbd/ledger/usage.h"
#include "dbd/policy/policy.h"
#include "dbd/server/access.h"
#include "proto/review.pb-c.h"

static UsageCounters *usage_before(struct request *request, const ScenarioQuery *query, GError **err)
{
    struct ledger_state ledger;

    if (!ledger_state_read(request->conn, query->cluster, &ledger, err))
        return NULL;
    /* The rollups hold use as it fades under the cluster's own half-life. */
    if (query->has_half_life && query->half_life != ledger.half_life) {
        ledger.half_life = query->half_life;
        ledger.rolled_until = NOT_ROLLED;
    }
    g_autoptr(usage_walk) walk = usage_walk_new(&ledger, NULL);
    return usage_walk_to(walk, request->conn, request->pool, CLAMP(query->start_time, 0, request->now), err);
}

bool review_handle_scenario(struct request *request, GError **err)
{
    const ScenarioQuery *query = request->body;
    Scenario *scenario = PB_NEW(request->pool, scenario);
    g_autoptr(policy_catalog) catalog = admin_load_catalog(request, err);

    request->reply = scenario;
    return catalog && access_require_reviewer(request, query->cluster, err) &&
           (!query->proposal || admin_try_grants(request, catalog, query->proposal, err)) &&
           (scenario->policy = policy_of_catalog(catalog, query->cluster, err)) &&
           (scenario->usage = usage_before(request, query, err));
}
