/* Resets on request, and those that PriorityUsageResetPeriod asks for. */
#include "dbd/ledger/reset.h"

#include <time.h>

static const struct period {
    const char *name;
    int days;   /* either this, with weeks that begin on Sunday, */
    int months; /* or this */
} periods[] = {
    {"DAILY", 1, 0}, {"WEEKLY", 7, 0}, {"MONTHLY", 0, 1}, {"QUARTERLY", 0, 3}, {"YEARLY", 0, 12},
};

bool usage_reset(db *conn, const struct ledger_reset *reset, GError **err)
{
    return db_run(conn,
                  SQL("INSERT INTO usage_resets (cluster, at, qos, account, user_name, partition, actor)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7)",
                      DB_TEXT(reset->cluster), DB_INT(reset->at), DB_TEXT(reset->qos), DB_TEXT(reset->account),
                      DB_TEXT(reset->user), DB_TEXT(reset->partition), DB_TEXT(reset->actor)),
                  err);
}

static const struct period *find_period(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(periods); i++)
        if (g_ascii_strcasecmp(name, periods[i].name) == 0)
            return &periods[i];
    return NULL;
}

static int64_t next_period_start(const struct period *period, time_t after)
{
    struct tm today;

    localtime_r(&after, &today);
    struct tm start = {.tm_year = today.tm_year, .tm_mon = today.tm_mon, .tm_mday = 1, .tm_isdst = -1};
    if (period->months)
        start.tm_mon += period->months - today.tm_mon % period->months;
    else
        start.tm_mday = today.tm_mday + period->days - today.tm_wday % period->days;
    return mktime(&start);
}

bool usage_reset_periodically(db *conn, const char *cluster, const char *period, int64_t now, GError **err)
{
    const struct period *length = find_period(period);
    g_autoptr(db_rows) rows = db_query(
        conn, SQL("SELECT coalesce(reset_until, $2) FROM feeds WHERE cluster = $1", DB_TEXT(cluster), DB_INT(now)),
        err);

    if (!rows)
        return false;
    struct ledger_reset reset = {cluster, .at = db_next(rows) ? db_int(rows, 0) : now};
    while (length && (reset.at = next_period_start(length, reset.at)) <= now)
        if (!usage_reset(conn, &reset, err))
            return false;
    return db_run(conn,
                  SQL("UPDATE feeds SET reset_until = greatest(reset_until, $2) WHERE cluster = $1", DB_TEXT(cluster),
                      DB_INT(now)),
                  err);
}
