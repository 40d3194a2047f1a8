/* Use flows from its charge to several lines: the user's association, each account on its path, its QOS and
 * its partition's. */
#include "dbd/ledger/counters.h"

#include "common/base/each.h"
#include "common/policy/decay.h"
#include "common/policy/usage.h"

struct counter {
    const char *resource; /* interned */
    struct decay_counter use;
};

struct line {
    struct policy_names name;
    uint32_t half_life;
    int64_t reset_at;
    struct counter *counters;
    size_t count;
    bool changed;
};

/* A line that a charge feeds, with the time of the last reset that concerns the two. */
struct target {
    struct line *line;
    int64_t counts_from;
};

struct mapping {
    int64_t charge;
    double usage_factor;
    struct target *targets;
    size_t count;
};

struct counter_set {
    const char *cluster;
    uint32_t half_life;
    int64_t period_start;
    arena *pool;
    GHashTable *lines;    /* by name */
    GHashTable *mappings; /* by charge */
    GHashTable *exempt;   /* a set of lines */
    GPtrArray *changed;
};

counter_set *counters_new(const char *cluster, uint32_t half_life)
{
    counter_set *counters = g_new(counter_set, 1);

    *counters = (counter_set){
        .cluster = cluster,
        .half_life = half_life,
        .pool = arena_new(),
        .lines = g_hash_table_new(policy_names_hash, policy_names_equal),
        .mappings = g_hash_table_new(g_int64_hash, g_int64_equal),
        .exempt = g_hash_table_new(NULL, NULL),
        .changed = g_ptr_array_new(),
    };
    return counters;
}

void counters_free(counter_set *counters)
{
    g_ptr_array_unref(counters->changed);
    g_hash_table_unref(counters->exempt);
    g_hash_table_unref(counters->mappings);
    g_hash_table_unref(counters->lines);
    arena_free(counters->pool);
    g_free(counters);
}

static struct line *line_named(counter_set *counters, struct policy_names name)
{
    struct line *line = g_hash_table_lookup(counters->lines, &name);

    if (!line) {
        line = ARENA_NEW(counters->pool, struct line, 1);
        line->name = policy_names_intern(name);
        line->half_life = counters->half_life;
        g_hash_table_insert(counters->lines, &line->name, line);
    }
    return line;
}

void counters_exempt(counter_set *counters, const char *qos)
{
    struct line *line = line_named(counters, (struct policy_names){.qos = qos});

    line->half_life = 0;
    g_hash_table_add(counters->exempt, line);
}

void counters_note_reset(counter_set *counters, const struct ledger_reset *reset)
{
    struct policy_names name = {reset->account, reset->user, reset->partition, reset->qos};
    int64_t *latest = name.account || name.qos ? &line_named(counters, name)->reset_at : &counters->period_start;

    *latest = MAX(*latest, reset->at);
}

static void add_target(counter_set *counters, struct mapping *mapping, struct policy_names name)
{
    struct line *line = line_named(counters, name);
    int64_t period_start = g_hash_table_contains(counters->exempt, line) ? 0 : counters->period_start;

    mapping->targets[mapping->count++] = (struct target){line, MAX(line->reset_at, period_start)};
}

/* Use that a reset takes from an association leaves the accounts above it and the associations beneath it alike. */
static void share_latest_reset(struct mapping *mapping)
{
    int64_t latest = 0;

    for (size_t i = 0; i < mapping->count; i++)
        latest = MAX(latest, mapping->targets[i].counts_from);
    for (size_t i = 0; i < mapping->count; i++)
        mapping->targets[i].counts_from = latest;
}

static const struct mapping *mapping_of(counter_set *counters, const struct charge *charge)
{
    struct mapping *mapping = g_hash_table_lookup(counters->mappings, &charge->id);

    if (mapping)
        return mapping;
    mapping = ARENA_NEW(counters->pool, struct mapping, 1);
    mapping->charge = charge->id;
    mapping->usage_factor = charge->usage_factor;
    mapping->targets = ARENA_NEW(counters->pool, struct target, charge->depth + 3);
    for (size_t i = 0; i < charge->depth; i++)
        add_target(counters, mapping, (struct policy_names){charge->path[i]});
    if (charge->depth > 0)
        add_target(counters, mapping,
                   (struct policy_names){charge->path[charge->depth - 1], charge->user, charge->partition});
    else
        add_target(counters, mapping, (struct policy_names){"root"});
    share_latest_reset(mapping);
    if (charge->qos)
        add_target(counters, mapping, (struct policy_names){.qos = charge->qos});
    if (charge->partition_qos && g_strcmp0(charge->partition_qos, charge->qos) != 0)
        add_target(counters, mapping, (struct policy_names){.qos = charge->partition_qos});
    g_hash_table_insert(counters->mappings, &mapping->charge, mapping);
    return mapping;
}

static struct decay_counter *counter_to_change(counter_set *counters, struct line *line, const char *resource)
{
    if (!line->changed)
        g_ptr_array_add(counters->changed, line);
    line->changed = true;
    for (size_t i = 0; i < line->count; i++)
        if (g_str_equal(line->counters[i].resource, resource))
            return &line->counters[i].use;
    line->counters = arena_grow(counters->pool, line->counters, line->count, sizeof *line->counters);
    line->counters[line->count] = (struct counter){g_intern_string(resource)};
    return &line->counters[line->count++].use;
}

void counters_note_charge(counter_set *counters, const struct charge *charge)
{
    mapping_of(counters, charge);
}

void counters_age(counter_set *counters, int64_t when)
{
    EACH_VALUE (struct line, line, counters->lines)
        for (size_t i = 0; i < line->count; i++)
            decay_change_rate(&line->counters[i].use, 0, when, line->half_life);
}

bool counters_add_sum(counter_set *counters, const struct sum *sum)
{
    const struct mapping *mapping = g_hash_table_lookup(counters->mappings, &sum->charge);

    if (!mapping)
        return false;
    for (const struct target *target = mapping->targets; target < mapping->targets + mapping->count; target++) {
        if (sum->window.start < target->counts_from)
            continue;
        uint32_t half_life = target->line->half_life;
        struct decay_counter *use = counter_to_change(counters, target->line, sum->resource);
        struct decay_counter added = {(half_life ? sum->decayed : sum->seconds) * mapping->usage_factor,
                                      sum->window.end};

        if (use->at < added.at)
            decay_change_rate(use, 0, added.at, half_life);
        use->value += use->at == added.at ? added.value : decay_value_at(added, use->at, half_life);
    }
    return true;
}

static void count_rate(counter_set *counters, const struct target *target, const Segment *segment, const char *resource,
                       double rate)
{
    struct decay_counter *use = counter_to_change(counters, target->line, resource);
    uint32_t half_life = target->line->half_life;

    decay_change_rate(use, rate, MAX(segment->start_time, target->counts_from), half_life);
    if (segment->has_end_time)
        decay_change_rate(use, -rate, MAX(segment->end_time, target->counts_from), half_life);
}

static void count_segment(counter_set *counters, const Segment *segment, int64_t from, double sign)
{
    struct charge charge = charge_of(counters->cluster, segment);
    const struct mapping *mapping = mapping_of(counters, &charge);
    double factor = sign * segment->usage_factor;

    for (size_t i = 0; i < mapping->count; i++) {
        struct target target = {mapping->targets[i].line, MAX(mapping->targets[i].counts_from, from)};

        count_rate(counters, &target, segment, COUNTER_USAGE, factor * segment->billing);
        count_rate(counters, &target, segment, COUNTER_WALL, factor);
        for (size_t held = 0; held < segment->n_resources; held++)
            count_rate(counters, &target, segment, segment->resources[held]->name,
                       factor * (double)segment->resources[held]->count);
    }
}

void counters_add(counter_set *counters, const Segment *segment, int64_t from)
{
    count_segment(counters, segment, from, 1);
}

void counters_remove(counter_set *counters, const Segment *segment)
{
    count_segment(counters, segment, 0, -1);
}

static UsageEntry *entry_of(arena *pool, const struct line *line)
{
    UsageEntry *entry = PB_NEW(pool, usage_entry);

    entry->account = line->name.account;
    entry->user = line->name.user;
    entry->partition = line->name.partition;
    entry->qos = line->name.qos;
    for (size_t i = 0; i < line->count; i++)
        entry->at = MAX(entry->at, line->counters[i].use.at);
    for (size_t i = 0; i < line->count; i++) {
        Counter *counter = PB_NEW(pool, counter);

        counter->name = line->counters[i].resource;
        counter->value = decay_value_at(line->counters[i].use, entry->at, line->half_life);
        counter->rate = line->counters[i].use.rate;
        PB_ADD(pool, entry, counters, counter);
    }
    return entry;
}

UsageCounters *counters_take(counter_set *counters, arena *pool, bool complete)
{
    UsageCounters *usage = PB_NEW(pool, usage_counters);

    usage->cluster = arena_strdup(pool, counters->cluster);
    usage->half_life = counters->half_life;
    PB_SET(usage, complete, complete);
    if (complete) {
        EACH_VALUE (struct line, line, counters->lines)
            if (line->count > 0)
                PB_ADD(pool, usage, entries, entry_of(pool, line));
    }
    EACH_ITEM (struct line, line, counters->changed) {
        if (!complete)
            PB_ADD(pool, usage, entries, entry_of(pool, line));
        line->changed = false;
    }
    g_ptr_array_set_size(counters->changed, 0);
    return usage;
}
