#include "dbd/leave/leave.h"

#include "common/allocation/allocation.h"
#include "common/conf/dbd.h"
#include "common/policy/departure.h"
#include "common/text/list.h"
#include "dbd/ingest/batch.h"
#include "dbd/ingest/feeds.h"
#include "dbd/policy/clusters.h"
#include "dbd/policy/publisher.h"
#include "dbd/server/access.h"
#include "proto/leave.pb-c.h"

/* A site that has left cannot let itself back in. */
static bool check_caller(const struct request *request, const char *site, const Departure *departure, GError **err)
{
    const AdminLevel level = departure_is_done(departure) ? request->person->level : access_level_at(request, site);

    if (level == ADMIN_LEVEL__ADMINISTRATOR)
        return true;
    return error_set(err, ERR__DENIED, "site \"%s\" %s: run this first at site \"%s\", which has skerry-dbd", site,
                     departure_is_done(departure) ? "has left" : "is still a member", request->conf->site_name);
}

static bool check_nobody_depends(const Directory *known, const char *site, GError **err)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (size_t i = 0; i < known->n_clusters; i++) {
        const ClusterEntry *cluster = known->clusters[i];

        if (cluster->site && !g_str_equal(cluster->site, site) && !departure_is_done(cluster->departure) &&
            !g_ptr_array_find_with_equal_func(others, cluster->site, g_str_equal, NULL))
            g_ptr_array_add(others, (void *)cluster->site);
    }
    g_autofree char *names = list_join(others);
    return others->len == 0 ||
           error_set(err, ERR__BAD_INPUT,
                     "site \"%s\" cannot leave: it has the skerry-dbd on which these sites depend: %s", site, names);
}

/* The slice shrinks to what the ledger has, and the rest comes back. What runs had used and not yet paid for stays as
 * reserved, not as spent: a controller that returns pays for those runs in full, and would so count it twice. */
static void settle_slices(db *conn, const char *cluster)
{
    db_queue(conn,
             SQL("WITH use AS (SELECT budget, sum(billing * usage_factor * (end_time - start_time)) AS seconds"
                 " FROM segments JOIN charges ON charges.id = charge WHERE segments.cluster = $1 GROUP BY budget),"
                 " kept AS (SELECT budget, least(ceil(coalesce(seconds, 0) * was_leased::int * $2 / 3600), "
                 "$3::bigint)::bigint AS used"
                 " FROM budget_slices LEFT JOIN use USING (budget) WHERE cluster = $1)"
                 " UPDATE budget_slices SET spent = least(spent, used), reserved = used - least(spent, used),"
                 " returned = greatest(returned, granted - used), granted = greatest(returned + used, granted),"
                 " wanted = 0, turn = 0, in_doubt = false"
                 " FROM kept WHERE budget_slices.budget = kept.budget AND cluster = $1",
                 DB_TEXT(cluster), DB_REAL((double)allocation_amount(1)), DB_INT(ALLOCATION_UNBOUNDED)));
}

static bool count_unfinished(db *conn, const LeaveOutcome *outcome, uint32_t *count, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn,
                                       SQL("SELECT coalesce(sum(job_count), 0)::bigint FROM job_runs"
                                           " WHERE cluster = ANY($1) AND end_time IS NULL AND holder IS NULL",
                                           DB_TEXTS(outcome->clusters, outcome->n_clusters)),
                                       err);

    *count = rows && db_next(rows) ? (uint32_t)db_int(rows, 0) : 0;
    return rows != NULL;
}

static bool settle(const struct request *request, LeaveOutcome *outcome, GError **err)
{
    outcome->has_jobs_ended = true;
    if (!count_unfinished(request->conn, outcome, &outcome->jobs_ended, err))
        return false;
    for (size_t i = 0; i < outcome->n_clusters; i++) {
        struct ledger_state ledger;

        if (!ledger_state_read(request->conn, outcome->clusters[i], &ledger, err) ||
            !batch_close_open(request->conn, request->pool, &ledger, NULL, err))
            return false;
        ledger.waiting_at = NULL;
        ledger_state_write(request->conn, &ledger);
        settle_slices(request->conn, ledger.cluster);
    }
    return true;
}

/* Each time of leaving differs from the last, since that is how a controller that missed it can tell. */
static void advance(Departure *departure, Departure__Stage stage, int64_t now)
{
    if (stage != DEPARTURE__STAGE__BACK && !departure_is_under_way(departure))
        departure->began_at = now;
    if (stage == DEPARTURE__STAGE__LEFT)
        PB_SET(departure, left_at, MAX(now, departure->left_at + 1));
    departure->stage = stage;
}

static void store(const struct request *request, const char *site, const LeaveOutcome *outcome)
{
    static const char *const actions[] = {[DEPARTURE__STAGE__LEAVING] = "Drain Sites",
                                          [DEPARTURE__STAGE__LEFT] = "Remove Sites",
                                          [DEPARTURE__STAGE__BACK] = "Restore Sites"};
    const Departure *departure = outcome->departure;
    const struct db_value clusters = DB_TEXTS(outcome->clusters, outcome->n_clusters);

    db_queue(request->conn,
             SQL("INSERT INTO departures VALUES ($1, $2, $3, $4)"
                 " ON CONFLICT (site) DO UPDATE SET (stage, began_at, left_at) = ($2, $3, $4)",
                 DB_TEXT(site), DB_INT(departure->stage), DB_INT(departure->began_at), DB_FIELD(departure, left_at)));
    db_queue(request->conn, SQL("UPDATE feeds SET is_closed = $2 WHERE cluster = ANY($1)", clusters,
                                DB_BOOL(departure_is_done(departure))));
    db_queue(request->conn,
             SQL("WITH next AS (UPDATE policy_version SET number = number + 1 RETURNING number)"
                 " INSERT INTO audit_trail (version, at, actor, action, subject, new_values)"
                 " SELECT number, $1, $2, $3, $4, 'Clusters=' || array_to_string($5::text[], ',') FROM next",
                 DB_INT(request->now), DB_TEXT(request->person->user), DB_TEXT(actions[departure->stage]),
                 DB_TEXT(site), clusters));
}

static Departure__Stage stage_after(LeaveOrder__Step step)
{
    return step == LEAVE_ORDER__STEP__DRAIN  ? DEPARTURE__STAGE__LEAVING
           : step == LEAVE_ORDER__STEP__UNDO ? DEPARTURE__STAGE__BACK
                                             : DEPARTURE__STAGE__LEFT;
}

static bool is_so_already(const Departure *departure, Departure__Stage stage)
{
    if (stage == DEPARTURE__STAGE__BACK)
        return !departure || departure->stage == stage;
    return departure_is_done(departure) || (departure && departure->stage == stage);
}

static bool carry_out(const struct request *request, const LeaveOrder *order, LeaveOutcome *outcome, GError **err)
{
    const Departure__Stage stage = stage_after(order->step);

    for (size_t i = 0; order->step == LEAVE_ORDER__STEP__SETTLE && i < outcome->n_clusters; i++)
        if (!g_ptr_array_find_with_equal_func(request->caught_up, outcome->clusters[i], g_str_equal, NULL))
            PB_ADD(request->pool, outcome, lagging, outcome->clusters[i]);
    if (outcome->n_lagging > 0)
        return true;
    if (!outcome->departure) {
        outcome->departure = PB_NEW(request->pool, departure);
        outcome->departure->stage = DEPARTURE__STAGE__BACK;
    }
    advance(outcome->departure, stage, request->now);
    store(request, order->site, outcome);
    return stage != DEPARTURE__STAGE__LEFT || settle(request, outcome, err);
}

bool leave_handle_order(struct request *request, GError **err)
{
    const LeaveOrder *order = request->body;
    const Directory *known = clusters_list(request->conn, request->pool, err);
    LeaveOutcome *outcome = PB_NEW(request->pool, leave_outcome);

    if (!known)
        return false;
    request->reply = outcome;
    for (size_t i = 0; i < known->n_clusters; i++) {
        if (g_strcmp0(known->clusters[i]->site, order->site) == 0) {
            outcome->departure = known->clusters[i]->departure;
            PB_ADD(request->pool, outcome, clusters, known->clusters[i]->name);
        }
    }
    PB_SET(outcome, was_so, true);
    if (g_str_equal(order->site, request->conf->site_name))
        return order->step == LEAVE_ORDER__STEP__UNDO || check_nobody_depends(known, order->site, err);
    if (outcome->n_clusters == 0 || is_so_already(outcome->departure, stage_after(order->step)))
        return true;
    outcome->was_so = false;
    return check_caller(request, order->site, outcome->departure, err) && carry_out(request, order, outcome, err);
}

void leave_reply(struct server *server, struct request *request)
{
    const LeaveOutcome *outcome = request->reply;

    if (outcome->was_so || outcome->n_lagging > 0) {
        server_reply(server, request);
        return;
    }
    feeds_note_departure(server->feeds, ((const LeaveOrder *)request->body)->site);
    publisher_reply_when_stored(server->publisher, request);
}
