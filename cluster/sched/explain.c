#include "cluster/sched/explain.h"

#include "cluster/sched/seeker.h"

struct standing_in_line explain_line(const struct core *core, const struct entry *entry)
{
    struct standing_in_line line = {0};
    struct walk walk = walk_begin(core);
    bitmap_clear_all(walk.partitions);
    bitmap_set(walk.partitions, entry->rank.partition);
    for (const struct entry *head; line.jobs_ahead < EXPLAIN_MAX_AHEAD && (head = walk_next(&walk, &entry->rank));) {
        line.first = line.first ? line.first : head->job;
        for (GTreeNode *at = g_tree_node_first(head->lane->entries);
             at && line.jobs_ahead < EXPLAIN_MAX_AHEAD && rank_compare(g_tree_node_key(at), entry) < 0;
             at = g_tree_node_next(at))
            line.jobs_ahead += job_multiplicity(((const struct entry *)g_tree_node_key(at))->job);
    }
    walk_end(&walk);
    return line;
}

bitmap *explain_wanted_nodes(struct core *core, const struct entry *entry)
{
    struct seeker seeker = seeker_of(core, entry->job, entry->rank, false);
    return seeker_wanted_nodes(&seeker);
}
