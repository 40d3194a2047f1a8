/* Tells a node what a stage calls for. An order is made afresh from the records each time that it is sent. */
#include "cluster/feature/burst_buffer/state.h"
#include "cluster/job/view.h"
#include "cluster/run/noded_session.h"
#include "common/job/pattern.h"

enum {
    REPEAT_SECONDS = 5
};

static bool can_work(const struct node *node)
{
    return node && noded_is_responding(node->noded) && !node->record.down;
}

/* It stays with one node while it can, since only that node can call off the last order. */
static const struct node *choose_node(const struct core *core, const BufferUse *record)
{
    const struct machine *machine = core->machine;
    const struct node *last = record->node ? machine_node(machine, record->node) : NULL, *drained = NULL;
    if (can_work(last))
        return last;
    const bitmap *movers = core->conf->buffers.staging_nodes;
    for (size_t i = 0; i < machine->node_count; i++) {
        const struct node *node = &machine->nodes[(record->serial + i) % machine->node_count];
        if (!can_work(node) || (movers && !bitmap_test(movers, node->conf->index)))
            continue;
        if (!node->record.drain)
            return node;
        drained = node;
    }
    return drained;
}

static void add_copies(const struct core *core, const struct use *use, bool out, BufferOrder *order, arena *pool)
{
    const struct pattern_subject subject = {job_view(core, use->job, 0, VIEW_LOGIN, pool), SPECIAL_STEP__BATCH};
    const char *work_dir = subject.job->spec->work_dir ? subject.job->spec->work_dir : "/";
    for (size_t i = 0; i < use->wants->transfer_count; i++) {
        const struct transfer *transfer = &use->wants->transfers[i];
        if (transfer->is_out != out)
            continue;
        const char *folder = transfer->buffer ? persistent_find(core, job_login(use->job), transfer->buffer)->folder
                                              : use->record->folder;
        g_autofree char *name = pattern_expand(transfer->inside, &subject);
        const char *inside = arena_printf(pool, "%s/%s", folder, name);
        const char *outside = arena_adopt(pool, pattern_path(transfer->outside, work_dir, &subject));
        BufferCopy *copy = PB_NEW(pool, buffer_copy);
        copy->source = out ? inside : outside;
        copy->destination = out ? outside : inside;
        copy->is_directory = transfer->is_directory;
        PB_ADD(pool, order, copies, copy);
    }
}

static void add_folders(const struct core *core, const struct use *use, BufferOrder *order, arena *pool)
{
    if (use->record->size)
        PB_ADD(pool, order, make, use->record->folder);
    EACH_NAMED (named, use->wants) {
        const PersistentBuffer *buffer = persistent_find(core, job_login(use->job), named->name);
        if (buffer && use_destroys(use, named))
            PB_ADD(pool, order, remove, buffer->folder);
        if (buffer && named->actions & PERSISTENT_USE)
            PB_ADD(pool, order, make, buffer->folder);
    }
}

static BufferOrder *describe(const struct core *core, const struct use *use, arena *pool)
{
    const struct buffer_conf *conf = &core->conf->buffers;
    const BufferUse *record = use->record;
    BufferOrder *order = PB_NEW(pool, buffer_order);
    order->serial = record->serial;
    order->number = record->order;
    order->uid = use->job->status.uid;
    order->gid = use->job->status.gid;
    order->journal = arena_printf(pool, "%s.journal", record->folder);
    if (record->stage == STAGE(STAGING_IN)) {
        order->seconds = conf->stage_in_timeout;
        add_folders(core, use, order, pool);
        add_copies(core, use, false, order, pool);
    } else if (record->stage == STAGE(STAGING_OUT)) {
        order->seconds = conf->stage_out_timeout;
        add_copies(core, use, true, order, pool);
    } else {
        order->seconds = conf->other_timeout;
        PB_ADD(pool, order, remove, record->folder);
        PB_SET(order, is_last, true);
    }
    return order;
}

void order_send(struct core *core, struct use *use)
{
    const struct node *node = choose_node(core, use->record);
    use->repeat_at = node ? core->now + REPEAT_SECONDS : 0;
    if (!node)
        return;
    if (g_strcmp0(use->record->node, node->conf->name) != 0) {
        use->record->node = g_intern_string(node->conf->name);
        use_save(core, use);
    }
    batch_send(core->batch, node->noded->address, VERB__BUFFER_ORDER, describe(core, use, core->batch->pool));
}

void buffers_tick(struct core *core)
{
    EACH_VALUE (struct use, use, core->buffers->working)
        if (use->repeat_at <= core->now)
            order_send(core, use);
}
