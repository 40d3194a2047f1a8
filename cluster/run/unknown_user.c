#include "cluster/run/unknown_user.h"

#include "cluster/run/health.h"

enum {
    MOST_IN_DOUBT = 8 /* for one user */
};

static bool is_in_doubt(const struct node *node, uint32_t uid)
{
    return node->record.has_unknown_uid && node->record.unknown_uid == uid;
}

/* Also clears the list of those that someone has dealt with since. */
static GPtrArray *list_in_doubt(struct machine *machine, uint32_t uid)
{
    GPtrArray *nodes = g_ptr_array_new();
    for (GSList *link = machine->doubted, *next; link; link = next) {
        struct node *node = link->data;
        next = link->next;
        if (is_in_doubt(node, uid))
            g_ptr_array_add(nodes, node);
        else if (!node->record.has_unknown_uid)
            machine->doubted = g_slist_delete_link(machine->doubted, link);
    }
    return nodes;
}

bool unknown_user_blames_node(struct core *core, struct node *node, uint32_t uid, size_t partition_size)
{
    if (node->record.drain)
        return true;
    g_autoptr(GPtrArray) doubted = list_in_doubt(core->machine, uid);
    if (doubted->len >= CLAMP(partition_size / 2, 1, MOST_IN_DOUBT)) {
        EACH_ITEM (struct node, innocent, doubted)
            health_undrain(core, innocent);
        return false;
    }
    health_set_drain(core, node, arena_printf(core->batch->pool, "uid %u is not a user on this node", uid), NULL);
    PB_SET(&node->record, unknown_uid, uid);
    health_save(core, node);
    core->machine->doubted = g_slist_prepend(core->machine->doubted, node);
    return true;
}

void unknown_user_note_known(struct core *core, uint32_t uid, int64_t time)
{
    if (!core->machine->doubted)
        return;
    g_autoptr(GPtrArray) doubted = list_in_doubt(core->machine, uid);
    EACH_ITEM (struct node, node, doubted) {
        if (time < node->record.reason_time) /* the user may have been deleted since */
            continue;
        node->record.has_unknown_uid = false;
        health_save(core, node);
    }
}
