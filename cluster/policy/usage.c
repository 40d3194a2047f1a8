#include "cluster/policy/usage.h"

#include "cluster/policy/state.h"
#include "common/policy/decay.h"
#include "common/policy/fairshare.h"
#include "common/policy/position.h"
#include "common/policy/usage.h"

struct named_counter {
    const char *name; /* interned */
    struct decay_counter counter;
};

struct consumer {
    struct policy_names names; /* interned */
    struct source *source;
    GArray *counters; /* of struct named_counter */
};

/* One cluster's consumers. */
struct source {
    const char *cluster; /* interned */
    uint32_t half_life;
    Position covers;
    GHashTable *consumers;
};

struct past_usage {
    GHashTable *sources; /* by cluster */
    GHashTable *unsaved; /* a set of consumers */
    bool has_news;
};

static void consumer_free(void *item)
{
    struct consumer *consumer = item;
    g_array_unref(consumer->counters);
    g_free(consumer);
}

static void source_free(void *item)
{
    struct source *source = item;
    g_hash_table_unref(source->consumers);
    g_free(source);
}

struct past_usage *past_usage_new(void)
{
    struct past_usage *past_usage = g_new0(struct past_usage, 1);
    past_usage->sources = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, source_free);
    past_usage->unsaved = g_hash_table_new(policy_names_hash, NULL);
    return past_usage;
}

void past_usage_free(struct past_usage *past_usage)
{
    g_hash_table_unref(past_usage->sources);
    g_hash_table_unref(past_usage->unsaved);
    g_free(past_usage);
}

static struct source *source_of(const struct core *core, const char *cluster)
{
    GHashTable *sources = core->policy->past_usage->sources;
    struct source *source = g_hash_table_lookup(sources, cluster);
    if (source)
        return source;
    source = g_new0(struct source, 1);
    source->cluster = g_intern_string(cluster);
    source->half_life = core->conf->priority.decay_half_life;
    source->consumers = g_hash_table_new_full(policy_names_hash, policy_names_equal, NULL, consumer_free);
    g_hash_table_insert(sources, (char *)source->cluster, source);
    return source;
}

static struct consumer *consumer_of(struct source *source, struct policy_names names)
{
    struct consumer *consumer = g_hash_table_lookup(source->consumers, &names);
    if (consumer)
        return consumer;
    consumer = g_new(struct consumer, 1);
    *consumer =
        (struct consumer){policy_names_intern(names), source, g_array_new(false, false, sizeof(struct named_counter))};
    g_hash_table_insert(source->consumers, &consumer->names, consumer);
    return consumer;
}

struct consumer *past_usage_own(const struct core *core, struct policy_names names)
{
    return consumer_of(source_of(core, core->name), names);
}

static struct named_counter *counter_at(const struct consumer *consumer, size_t index)
{
    return &g_array_index(consumer->counters, struct named_counter, index);
}

static struct decay_counter *find_counter(const struct consumer *consumer, const char *name)
{
    for (size_t i = 0; i < consumer->counters->len; i++)
        if (counter_at(consumer, i)->name == name)
            return &counter_at(consumer, i)->counter;
    return NULL;
}

static struct decay_counter *require_counter(struct consumer *consumer, const char *name)
{
    if (!find_counter(consumer, name))
        g_array_append_vals(consumer->counters, &(struct named_counter){name}, 1);
    return find_counter(consumer, name);
}

static uint32_t half_life_of(const struct core *core, const struct consumer *consumer)
{
    return qos_has_flag(policy_index_qos(core->policy->policy_index, consumer->names.qos), "NoDecay")
               ? 0
               : consumer->source->half_life;
}

static void note_change(struct core *core, struct consumer *consumer)
{
    g_hash_table_add(core->policy->past_usage->unsaved, consumer);
    core->policy->past_usage->has_news = true;
}

void consumer_change_rate(struct core *core, struct consumer *consumer, const char *counter, double change)
{
    decay_change_rate(require_counter(consumer, counter), change, core->now, half_life_of(core, consumer));
    note_change(core, consumer);
}

double consumer_value(const struct core *core, const struct consumer *consumer, const char *counter)
{
    const struct decay_counter *found = find_counter(consumer, counter);
    return found ? decay_value_at(*found, core->now, half_life_of(core, consumer)) : 0;
}

static bool is_own(const struct core *core, const struct source *source)
{
    return source->cluster == core->name;
}

static bool counts_here(const struct core *core, const struct source *source)
{
    const ClusterSettings settings = policy_fairshare_settings(core);
    return fairshare_counts_cluster(policy_current(core), &settings, source->cluster, source->half_life);
}

static void add_source(const struct core *core, const struct source *source, const struct tree *tree, double *usage)
{
    const char *name = g_intern_static_string(COUNTER_USAGE);
    EACH_VALUE (const struct consumer, consumer, source->consumers) {
        const struct tree_node *node = tree_find_for_usage(tree, consumer->names);
        const struct decay_counter *counter = find_counter(consumer, name);
        if (!node || !counter)
            continue;
        usage[node->index] += consumer_value(core, consumer, name);
        core->policy->past_usage->has_news |= counter->rate > 0;
    }
}

double *past_usage_by_association(const struct core *core, const struct tree *tree)
{
    double *usage = g_new0(double, tree->count);
    EACH_VALUE (const struct source, source, core->policy->past_usage->sources)
        if (tree->count > 0 && counts_here(core, source))
            add_source(core, source, tree, usage);
    return usage;
}

bool past_usage_take_news(struct core *core)
{
    bool had_news = core->policy->past_usage->has_news;
    core->policy->past_usage->has_news = false;
    return had_news;
}

static void clear_consumer(struct core *core, struct consumer *consumer)
{
    for (size_t i = 0; i < consumer->counters->len; i++) {
        struct decay_counter *counter = &counter_at(consumer, i)->counter;
        *counter = (struct decay_counter){0, core->now, is_own(core, consumer->source) ? counter->rate : 0};
    }
}

static struct consumer *take_entry(struct core *core, struct source *source, const UsageEntry *entry)
{
    struct consumer *consumer = consumer_of(source, usage_names(entry));
    clear_consumer(core, consumer);
    for (size_t i = 0; i < entry->n_counters; i++) {
        const Counter *told = entry->counters[i];
        struct decay_counter *counter = require_counter(consumer, g_intern_string(told->name));
        counter->value = decay_value_at((struct decay_counter){told->value, entry->at, told->rate}, core->now,
                                        half_life_of(core, consumer));
        counter->at = core->now;
        if (!is_own(core, source))
            counter->rate = told->rate;
    }
    return consumer;
}

static struct source *source_for(struct core *core, const UsageCounters *counters)
{
    struct source *source = source_of(core, counters->cluster);
    if (!is_own(core, source))
        source->half_life = counters->half_life;
    return source;
}

void past_usage_learn(struct core *core, const UsageCounters *counters)
{
    struct source *source = source_for(core, counters);
    if (counters->covers) {
        if (position_compare(counters->covers, &source->covers) < 0 && !counters->complete)
            return;
        source->covers = *counters->covers;
    }
    if (counters->complete) {
        EACH_VALUE (struct consumer, consumer, source->consumers) {
            clear_consumer(core, consumer);
            note_change(core, consumer);
        }
    }
    for (size_t i = 0; i < counters->n_entries; i++)
        note_change(core, take_entry(core, source, counters->entries[i]));
}

void past_usage_restore(struct core *core, const UsageCounters *stored)
{
    for (size_t i = 0; i < stored->n_entries; i++) {
        stored->entries[i]->at += core->clock_step_ms / 1000;
        struct consumer *consumer = take_entry(core, source_for(core, stored), stored->entries[i]);
        if (core->clock_step_ms)
            note_change(core, consumer);
    }
}

static UsageEntry *describe_consumer(const struct core *core, const struct consumer *consumer, arena *pool)
{
    UsageEntry *entry = PB_NEW(pool, usage_entry);
    entry->account = consumer->names.account;
    entry->user = consumer->names.user;
    entry->partition = consumer->names.partition;
    entry->qos = consumer->names.qos;
    entry->at = core->now;
    for (size_t i = 0; i < consumer->counters->len; i++) {
        Counter *counter = PB_NEW(pool, counter);
        counter->name = counter_at(consumer, i)->name;
        counter->value = consumer_value(core, consumer, counter->name);
        counter->rate = counter_at(consumer, i)->counter.rate;
        PB_ADD(pool, entry, counters, counter);
    }
    return entry;
}

/* The record without its figures names it. */
static ProtobufCBinaryData key_of(const UsageCounters *record, arena *pool)
{
    UsageEntry names = *record->entries[0];
    UsageCounters bare = *record;
    names.at = 0;
    names.n_counters = 0;
    bare.half_life = 0;
    bare.entries = (UsageEntry *[]){&names};
    return pb_pack_in(pool, &bare);
}

void past_usage_save(struct core *core)
{
    arena *pool = core->batch->pool;
    EACH_VALUE (const struct consumer, consumer, core->policy->past_usage->unsaved) {
        UsageCounters *record = PB_NEW(pool, usage_counters);
        record->cluster = consumer->source->cluster;
        record->half_life = consumer->source->half_life;
        PB_ADD(pool, record, entries, describe_consumer(core, consumer, pool));
        batch_put(core->batch, RECORD_USAGE, key_of(record, pool), record);
    }
    g_hash_table_remove_all(core->policy->past_usage->unsaved);
}
