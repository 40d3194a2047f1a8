/* How long the jobs that started in the period had waited, by project and by size. */
#include "dbd/review/study.h"

#include "common/base/each.h"

static const int64_t size_floors[] = {2, 9, 65, 513};
static const char *const size_names[] = {"1", "2-8", "9-64", "65-512", "513+"};

static db_rows *query_waits(const struct study *study, GError **err)
{
    const Review *review = study->review;
    const char **clusters = ARENA_NEW(study->request->pool, const char *, review->n_clusters);
    const char **accounts = ARENA_NEW(study->request->pool, const char *, review->n_accounts);

    for (size_t i = 0; i < review->n_clusters; i++)
        clusters[i] = review->clusters[i]->cluster;
    for (size_t i = 0; i < review->n_accounts; i++)
        accounts[i] = review->accounts[i]->account;
    return db_query(study->request->link,
                    SQL("SELECT account, size, jobs, waits[1], waits[2] FROM (SELECT account, size, count(*) AS jobs,"
                        " percentile_disc('{0.5,0.9}'::float8[]) WITHIN GROUP (ORDER BY wait) AS waits"
                        " FROM (SELECT coalesce(account, 'root') COLLATE \"C\" AS account,"
                        " width_bucket(coalesce(cpu_count, 1), $5::bigint[]) AS size,"
                        " greatest(0, start_time - coalesce(eligible_time, submit_time)) AS wait FROM job_runs"
                        " WHERE cluster = ANY($1) AND holder IS NULL AND start_time >= $3 AND start_time < $4"
                        " AND coalesce(account, 'root') = ANY($2)) AS started GROUP BY CUBE (account, size)) AS groups"
                        " WHERE jobs > 0 ORDER BY account NULLS FIRST, size NULLS FIRST",
                        DB_TEXTS(clusters, review->n_clusters), DB_TEXTS(accounts, review->n_accounts),
                        DB_INT(study->window.start), DB_INT(study->window.end),
                        DB_INTS(size_floors, G_N_ELEMENTS(size_floors))),
                    err);
}

bool study_waits(const struct study *study, GError **err)
{
    arena *pool = study->request->pool;
    g_autoptr(db_rows) rows = query_waits(study, err);

    while (rows && db_next(rows)) {
        WaitFigures *figures = PB_NEW(pool, wait_figures);

        figures->account = db_text_in(pool, rows, 0);
        figures->cpus = db_is_null(rows, 1) ? NULL : size_names[db_int(rows, 1)];
        figures->jobs = (uint64_t)db_int(rows, 2);
        figures->median_seconds = db_real(rows, 3);
        figures->p90_seconds = db_real(rows, 4);
        PB_ADD(pool, study->review, waits, figures);
        if (figures->account && !figures->cpus)
            for (struct project *above = g_hash_table_lookup(study->projects, figures->account); above;
                 above = above->parent)
                above->figures->jobs += figures->jobs;
    }
    return rows != NULL;
}
