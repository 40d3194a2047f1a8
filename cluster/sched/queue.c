#include "cluster/sched/queue.h"

#include <string.h>

#include "cluster/job/array.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/sched/state.h"
#include "cluster/select/shape.h"

struct queue {
    GHashTable *lanes; /* the set of them, by key */
    GPtrArray *heads;  /* for each partition, a GTree of entries */
};

#define GREATER_FIRST(one, other) (((one) < (other)) - ((one) > (other)))

int rank_compare(const void *left, const void *right)
{
    const struct rank *one = left, *other = right;
    if (one->has_victims != other->has_victims)
        return one->has_victims ? -1 : 1;
    if (one->in_reservation != other->in_reservation)
        return one->in_reservation ? -1 : 1;
    if (one->tier != other->tier)
        return GREATER_FIRST(one->tier, other->tier);
    if (one->priority != other->priority)
        return GREATER_FIRST(one->priority, other->priority);
    if (one->serial != other->serial)
        return GREATER_FIRST(other->serial, one->serial);
    return GREATER_FIRST(other->partition, one->partition);
}

struct rank queue_rank(const struct job *job, const struct partition *partition, uint32_t priority)
{
    return (struct rank){job->preemptions > 0,
                         job_spec(job)->reservation != NULL,
                         partition->conf->priority_tier,
                         priority,
                         partition->index,
                         job->status.serial};
}

struct lane_key lane_key_of(const struct job *job, const struct partition *partition)
{
    const struct spec *spec = job->components[0].spec;
    bool is_unique = job->component_count > 1 || job->guest || spec_has(spec, SPEC_OWN_LANE);
    return (struct lane_key){
        .partition = partition,
        .shape = spec->shape,
        .user = job->status.user,
        .terms = spec_queue_terms(spec),
        .apart = is_unique    ? job->status.serial
                 : job->array ? job->array->id
                              : 0,
    };
}

bool lane_key_equal(const struct lane_key *one, const struct lane_key *other)
{
    return one->partition == other->partition && one->shape == other->shape && one->user == other->user &&
           one->apart == other->apart && (one->terms == other->terms || g_bytes_equal(one->terms, other->terms));
}

static gboolean same_lane(const void *left, const void *right)
{
    return lane_key_equal(left, right);
}

/* Of what the key points to, so that the order of lanes does not depend on where things lie in memory. */
static unsigned hash_lane(const void *lane)
{
    const struct lane_key *key = lane;
    const uint64_t numbers[] = {key->partition->index, key->shape->number, key->apart, g_str_hash(key->user)};
    unsigned hash = g_bytes_hash(key->terms);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        hash = hash * 1000003 + (unsigned)numbers[i];
    return hash;
}

static void lane_free(void *item)
{
    struct lane *lane = item;
    g_tree_unref(lane->entries);
    g_bytes_unref(lane->key.terms);
    waits_clear(&lane->waits);
    g_free(lane);
}

struct queue *queue_new(const struct machine *machine)
{
    struct queue *queue = g_new(struct queue, 1);
    queue->lanes = g_hash_table_new_full(hash_lane, same_lane, lane_free, NULL);
    queue->heads = g_ptr_array_new_with_free_func((GDestroyNotify)g_tree_unref);
    for (size_t i = 0; i < machine->partitions->len; i++)
        g_ptr_array_add(queue->heads, g_tree_new(rank_compare));
    return queue;
}

void queue_free(struct queue *queue)
{
    g_hash_table_unref(queue->lanes);
    g_ptr_array_unref(queue->heads);
    g_free(queue);
}

static void *key_of(GTreeNode *node)
{
    return node ? g_tree_node_key(node) : NULL;
}

struct entry *lane_head(const struct lane *lane)
{
    return key_of(g_tree_node_first(lane->entries));
}

void lane_set_reason(struct lane *lane, const char *reason, int64_t now)
{
    lane->reason = reason;
    waits_turn(&lane->waits, reason ? reason : "Resources", now);
}

bool entry_is_head(const struct entry *entry)
{
    return lane_head(entry->lane) == entry;
}

static void replace_head(struct queue *queue, const struct lane *lane, const struct entry *old)
{
    GTree *heads = queue->heads->pdata[lane->key.partition->index];
    struct entry *head = lane_head(lane);
    if (old && old != head)
        g_tree_remove(heads, old);
    if (head && head != old)
        g_tree_insert(heads, head, head);
}

struct entry *queue_add(struct queue *queue, struct job *job, const struct partition *partition, uint32_t priority)
{
    struct lane_key key = lane_key_of(job, partition);
    struct lane *lane = g_hash_table_lookup(queue->lanes, &key);
    if (!lane) {
        lane = g_new(struct lane, 1);
        *lane = (struct lane){key, g_tree_new(rank_compare)};
        g_bytes_ref(key.terms);
        g_hash_table_add(queue->lanes, lane);
    }
    struct entry *entry = g_slice_new(struct entry);
    *entry = (struct entry){queue_rank(job, partition, priority), job, lane};
    const struct entry *old_head = lane_head(lane);
    g_tree_insert(lane->entries, entry, entry);
    replace_head(queue, lane, old_head);
    return entry;
}

void queue_remove(struct queue *queue, struct entry *entry)
{
    struct lane *lane = entry->lane;
    const struct entry *old_head = lane_head(lane);
    g_tree_remove(lane->entries, entry);
    replace_head(queue, lane, old_head);
    if (g_tree_nnodes(lane->entries) == 0)
        g_hash_table_remove(queue->lanes, lane);
    g_slice_free(struct entry, entry);
}

void queue_rerank(struct queue *queue, struct lane *lane, void (*change)(struct entry *entry, void *context),
                  void *context)
{
    g_tree_remove(queue->heads->pdata[lane->key.partition->index], lane_head(lane));
    bool is_in_order = true;
    const struct entry *previous = NULL;
    for (GTreeNode *at = g_tree_node_first(lane->entries); at; at = g_tree_node_next(at)) {
        change(key_of(at), context);
        is_in_order &= !previous || rank_compare(previous, key_of(at)) < 0;
        previous = key_of(at);
    }
    if (!is_in_order) {
        g_autoptr(GTree) jumbled = lane->entries;
        lane->entries = g_tree_new(rank_compare);
        for (GTreeNode *at = g_tree_node_first(jumbled); at; at = g_tree_node_next(at))
            g_tree_insert(lane->entries, key_of(at), key_of(at));
    }
    replace_head(queue, lane, NULL);
}

GHashTable *queue_lanes(const struct queue *queue)
{
    return queue->lanes;
}

uint32_t entries_priority(const struct entry *entry)
{
    uint32_t priority = 0;
    for (; entry; entry = entry->sibling)
        priority = MAX(priority, entry->rank.priority);
    return priority;
}

static int compare_followers(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return rank_compare(left, right);
}

struct walk walk_begin(const struct core *core)
{
    const struct rank before_all = {true, true, UINT32_MAX, UINT32_MAX};
    struct walk walk = {core, before_all, true, bitmap_new(core->machine->partitions->len),
                        g_tree_new_full(compare_followers, NULL, g_free, NULL)};
    bitmap_set_all(walk.partitions);
    return walk;
}

void walk_end(struct walk *walk)
{
    g_clear_pointer(&walk->partitions, bitmap_free);
    g_clear_pointer(&walk->followers, g_tree_unref);
}

static GTreeNode *first_to_come(const struct walk *walk, GTree *tree)
{
    return (walk->stays ? g_tree_lower_bound : g_tree_upper_bound)(tree, &walk->position);
}

static struct entry *next_follower(const struct walk *walk)
{
    for (GTreeNode *at = first_to_come(walk, walk->followers); at; at = g_tree_node_next(at)) {
        const struct rank *rank = g_tree_node_key(at);
        const struct job *job = g_tree_lookup(walk->core->jobs->by_serial, &rank->serial);
        for (struct entry *entry = job ? job->queued : NULL; entry; entry = entry->sibling)
            if (rank_compare(entry, rank) == 0 && bitmap_test(walk->partitions, rank->partition))
                return entry;
    }
    return NULL;
}

struct entry *walk_next(struct walk *walk, const struct rank *until)
{
    struct entry *best = next_follower(walk);
    EACH_BIT (partition, walk->partitions) {
        struct entry *head = key_of(first_to_come(walk, walk->core->sched->queue->heads->pdata[partition]));
        if (head && (!best || rank_compare(head, best) < 0))
            best = head;
    }
    if (!best || (until && rank_compare(best, until) >= 0))
        return NULL;
    walk->position = best->rank;
    walk->stays = false;
    return best;
}

void walk_follow(struct walk *walk, const struct entry *entry)
{
    const struct entry *next = key_of(g_tree_upper_bound(entry->lane->entries, entry));
    if (next)
        g_tree_insert(walk->followers, g_memdup2(&next->rank, sizeof next->rank), NULL);
}

void walk_leave(struct walk *walk, const struct partition *partition)
{
    bitmap_clear(walk->partitions, partition->index);
}
