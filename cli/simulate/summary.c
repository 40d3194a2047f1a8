#include "cli/simulate/summary.h"

#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/base/order.h"
#include "common/text/hostlist.h"

/* In a slowdown, a job counts as running for at least this long, so that the very short do not swamp the mean. */
#define SLOWDOWN_FLOOR_SECONDS 10

/* An account's jobs, all the jobs, or those that were skipped for one reason. */
struct tally {
    const char *name;
    int64_t first_job;
    int64_t run;
    int64_t skipped;
    int64_t node_seconds;
    int64_t cpu_seconds;
    int64_t *waits;
    double total_wait;
    double total_slowdown;
    double capacity; /* the CPU-seconds of all the clusters, from the first submission to the last end */
};

#define GETTER(name) static struct cell name(const void *item, const struct field_scope *scope G_GNUC_UNUSED)
#define TALLY ((const struct tally *)item)
#define OUTCOME ((const struct outcome *)item)

GETTER(get_name)
{
    return cell_text(TALLY->name);
}

GETTER(get_first_job)
{
    return cell_number(TALLY->first_job);
}

GETTER(get_run)
{
    return cell_number(TALLY->run);
}

GETTER(get_skipped)
{
    return cell_number(TALLY->skipped);
}

GETTER(get_node_seconds)
{
    return cell_number(TALLY->node_seconds);
}

GETTER(get_cpu_seconds)
{
    return cell_number(TALLY->cpu_seconds);
}

GETTER(get_utilisation)
{
    return TALLY->capacity > 0 ? cell_decimal(100 * (double)TALLY->cpu_seconds / TALLY->capacity, 1) : cell_none();
}

GETTER(get_mean_wait)
{
    return TALLY->run ? cell_seconds((int64_t)(TALLY->total_wait / (double)TALLY->run + 0.5)) : cell_none();
}

/* The field's source is the percentile. */
GETTER(get_ranked_wait)
{
    int64_t rank = (TALLY->run * g_ascii_strtoll(scope->field->source, NULL, 10) + 99) / 100;
    return TALLY->run ? cell_seconds(TALLY->waits[rank - 1]) : cell_none();
}

GETTER(get_slowdown)
{
    return TALLY->run ? cell_decimal(TALLY->total_slowdown / (double)TALLY->run, 2) : cell_none();
}

static const struct field account_fields[] = {
    {"Account", .width = -10, .get = get_name},
    {"Run", .width = 8, .get = get_run},
    {"Skipped", .width = 7, .get = get_skipped},
    {"NodeSeconds", .width = 13, .get = get_node_seconds},
    {"CpuSeconds", .width = 14, .get = get_cpu_seconds},
    {"Utilisation", "Used%", .width = 5, .get = get_utilisation},
    {"MeanWait", .width = 12, .get = get_mean_wait},
    {"MedianWait", .width = 12, .get = get_ranked_wait, .source = "50"},
    {"Wait95", .width = 12, .get = get_ranked_wait, .source = "95"},
    {"MaxWait", .width = 12, .get = get_ranked_wait, .source = "100"},
    {"Slowdown", .width = 9, .get = get_slowdown},
    {0},
};

static const struct field reason_fields[] = {
    {"Skipped", .width = 8, .get = get_skipped},
    {"FirstJob", .width = 10, .get = get_first_job},
    {"Reason", .get = get_name},
    {0},
};

static struct tally *find_tally(GHashTable *tallies, const char *name, const struct outcome *outcome, arena *pool)
{
    struct tally *tally = g_hash_table_lookup(tallies, name);
    if (!tally) {
        tally = arena_copy(pool, &(struct tally){name, outcome->written->number}, sizeof *tally);
        g_hash_table_insert(tallies, (char *)name, tally);
    }
    return tally;
}

static void count(struct tally *tally, const struct outcome *outcome, arena *pool)
{
    const Fate *fate = outcome->fate;
    if (fate->skipped) {
        tally->skipped++;
        return;
    }
    int64_t wait = fate->start_time - outcome->job->submit_time;
    double stay = (double)(fate->end_time - outcome->job->submit_time);
    tally->waits = arena_grow(pool, tally->waits, tally->run, sizeof wait);
    tally->waits[tally->run++] = wait;
    tally->total_wait += (double)wait;
    tally->total_slowdown += MAX(1, stay / MAX(outcome->job->run_seconds, SLOWDOWN_FLOOR_SECONDS));
    tally->node_seconds += (int64_t)fate->node_seconds;
    tally->cpu_seconds += (int64_t)fate->cpu_seconds;
}

static int64_t span_of(const GPtrArray *outcomes)
{
    int64_t first = INT64_MAX, last = 0;
    EACH_ITEM (const struct outcome, outcome, outcomes) {
        if (outcome->fate->skipped)
            continue;
        first = MIN(first, outcome->job->submit_time);
        last = MAX(last, outcome->fate->end_time);
    }
    return last ? last - first : 0;
}

static int by_name(const void *left, const void *right)
{
    return hostlist_compare((*(struct tally *const *)left)->name, (*(struct tally *const *)right)->name);
}

static GPtrArray *in_order(GHashTable *tallies)
{
    GPtrArray *rows = g_ptr_array_new();
    EACH_VALUE (struct tally, tally, tallies)
        g_ptr_array_add(rows, tally);
    g_ptr_array_sort(rows, by_name);
    return rows;
}

bool summary_print(const GPtrArray *outcomes, uint64_t cpus, bool json, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    struct tally all = {"all"};
    EACH_ITEM (const struct outcome, outcome, outcomes) {
        count(&all, outcome, pool);
        count(find_tally(accounts, workload_account(outcome->written), outcome, pool), outcome, pool);
        if (outcome->fate->skipped)
            count(find_tally(reasons, outcome->fate->skipped, outcome, pool), outcome, pool);
    }

    g_autoptr(GPtrArray) account_rows = in_order(accounts);
    g_autoptr(GPtrArray) reason_rows = in_order(reasons);
    double capacity = (double)cpus * (double)span_of(outcomes);
    g_ptr_array_add(account_rows, &all);
    EACH_ITEM (struct tally, tally, account_rows) {
        tally->capacity = capacity;
        if (tally->run)
            qsort(tally->waits, tally->run, sizeof *tally->waits, order_int64);
    }
    return printer_print_tables((struct printed_table[]){{"accounts", account_fields, account_rows},
                                                         {"skipped", reason_fields, reason_rows},
                                                         {0}},
                                json, err);
}

GETTER(get_number)
{
    return cell_number(OUTCOME->written->number);
}

GETTER(get_account)
{
    return cell_text(workload_account(OUTCOME->written));
}

GETTER(get_submit_time)
{
    return cell_time(OUTCOME->job ? OUTCOME->job->submit_time : 0);
}

GETTER(get_from_fate)
{
    return field_stored(OUTCOME->fate, scope->field->source, scope->field->unit);
}

static const struct field job_fields[] = {
    {"Job", .width = 10, .get = get_number},
    {"Account", .width = -10, .get = get_account},
    {"Cluster", .width = -10, .get = get_from_fate, STORED("cluster")},
    {"Submit", .width = 19, .get = get_submit_time},
    {"Start", .width = 19, .get = get_from_fate, STORED_AS(TIME, "start_time")},
    {"End", .width = 19, .get = get_from_fate, STORED_AS(TIME, "end_time")},
    {"Skipped", .get = get_from_fate, STORED("skipped")},
    {0},
};

bool summary_print_jobs(const GPtrArray *outcomes, bool json, GError **err)
{
    return printer_print_tables((struct printed_table[]){{"jobs", job_fields, outcomes}, {0}}, json, err);
}
