/* After an import's last batch. A cluster that has a controller has a feed, which rebuilds its counters and sums once
 * it is told to. For one that has none, the work is done here, a little in each request. */
#include "dbd/import/import.h"

#include "dbd/ledger/days.h"
#include "dbd/ledger/rollup.h"
#include "dbd/policy/publisher.h"
#include "proto/import.pb-c.h"

/* Unless the file says more, the machine is taken to be as large as the most that was ever in use at once. */
static void estimate_size(db *link, const struct book *book, uint64_t stated_cpus)
{
    days_discard(link, book, 0);
    db_queue(link,
             SQL("WITH earlier AS (DELETE FROM capacities WHERE cluster = $1 RETURNING resource_counts[1] AS cpus),"
                 " levels AS (SELECT at, sum(sum(sign * resource_counts[array_position(resource_names, 'cpu')]))"
                 " OVER (ORDER BY at) AS cpus FROM segments,"
                 " LATERAL (VALUES (start_time, 1), (end_time, -1)) AS edges (at, sign) WHERE cluster = $1 GROUP BY at)"
                 " INSERT INTO capacities (cluster, since, resource_names, resource_counts)"
                 " SELECT $1, min(at), '{cpu}', ARRAY[CASE WHEN $2::bigint > 0 THEN $2"
                 " ELSE greatest(max(cpus), (SELECT max(cpus) FROM earlier)) END] FROM levels HAVING count(*) > 0",
                 DB_TEXT(book->cluster), DB_INT(stated_cpus)));
}

bool import_handle_end(struct request *request, GError **err)
{
    const ImportEnd *end = request->body;
    ImportProgress *progress = PB_NEW(request->pool, import_progress);
    struct book book;
    bool is_done = true;

    if (!book_read(request->link, end->cluster, &book, err))
        return false;
    if (!end->is_repeat) {
        db_queue(request->link,
                 SQL("UPDATE feeds SET imports = imports + 1 WHERE cluster = $1", DB_TEXT(end->cluster)));
        db_queue(request->link, SQL("ANALYZE job_runs, job_steps, segments, charges"));
        if (!book.has_position)
            estimate_size(request->link, &book, end->cpus);
    }
    if (!book.has_position && !rollup_advance(request->link, &book, &is_done, err))
        return false;
    book_write(request->link, &book);
    progress->is_done = is_done;
    request->reply = progress;
    return true;
}

void import_hold_end(struct server *server, struct request *request)
{
    publisher_refresh(server->publisher);
    server_reply(server, request);
}
