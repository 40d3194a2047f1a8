#include "cluster/feature/trigger/table.h"

#include "cluster/base/part.h"
#include "cluster/script/script.h"
#include "common/text/hostlist.h"

/* Of programs that are running or about to. A trigger that is due waits for its turn in the table, where it counts
 * towards its user's limit. */
enum {
    MAX_CALLS_OF_A_USER = 16,
    MAX_CALLS_OF_THE_SITE = 256,
};

static int compare_keys(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

static void trigger_free(void *memory)
{
    struct trigger *trigger = memory;
    g_clear_pointer(&trigger->nodes, bitmap_free);
    g_clear_pointer(&trigger->affected, bitmap_free);
    arena_free(trigger->pool);
}

/* slurm.conf may have lost some of them. */
static bitmap *known_nodes(const struct machine *machine, const char *hostlist)
{
    g_autoptr(GPtrArray) names = hostlist ? hostlist_expand(hostlist, NULL) : NULL;
    if (!names)
        return NULL;
    bitmap *nodes = bitmap_new(machine->node_count);
    EACH_ITEM (const char, name, names)
        if (machine_node(machine, name))
            bitmap_set(nodes, machine_node(machine, name)->index);
    return nodes;
}

struct trigger *trigger_add(struct core *core, const Trigger *record)
{
    arena *pool = arena_new();
    struct trigger *trigger = ARENA_NEW(pool, struct trigger, 1);
    *trigger = (struct trigger){.key = (uint64_t)record->job << 32 | record->id,
                                .record = pb_copy(pool, record),
                                .nodes = known_nodes(core->machine, record->nodes),
                                .affected = known_nodes(core->machine, record->affected),
                                .pool = pool};
    for (size_t i = 0; i < record->n_events; i++)
        trigger->events |= 1U << record->events[i];
    g_tree_insert(core->triggers->by_key, &trigger->key, trigger);
    return trigger;
}

static bool triggers_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                             GError **err)
{
    const Trigger *record = pb_unpack(core->batch->pool, &trigger__descriptor, value, err);
    struct trigger *trigger = record ? trigger_add(core, record) : NULL;
    if (trigger && record->has_due && core->clock_step_ms) {
        trigger->record->due += core->clock_step_ms / 1000;
        trigger_mark_changed(core, trigger);
    }
    return trigger != NULL;
}

void trigger_remove(struct core *core, struct trigger *trigger)
{
    if (trigger->is_changed)
        g_ptr_array_remove(core->triggers->changed, trigger);
    batch_delete(core->batch, RECORD_TRIGGER, batch_number_key(core->batch, trigger->record->id));
    g_tree_remove(core->triggers->by_key, &(uint64_t){trigger->key});
}

void trigger_mark_changed(struct core *core, struct trigger *trigger)
{
    if (!trigger->is_changed)
        g_ptr_array_add(core->triggers->changed, trigger);
    trigger->is_changed = true;
}

struct trigger *triggers_after(const struct core *core, uint64_t key)
{
    GTreeNode *next = g_tree_upper_bound(core->triggers->by_key, &key);
    return next ? g_tree_node_value(next) : NULL;
}

static const char *describe_subject(const struct core *core, const struct trigger *trigger, arena *pool)
{
    if (trigger->record->job)
        return arena_printf(pool, "%u", trigger->record->job);
    if (trigger->affected)
        return machine_fold_nodes(core->machine, trigger->affected, pool);
    const ProtobufCEnumValue *event =
        protobuf_c_enum_descriptor_get_value(&trigger__event__descriptor, trigger->record->cause);
    return arena_adopt(pool, g_ascii_strdown(event->name, -1));
}

static bool is_sites(const struct core *core, const Trigger *record)
{
    return record->uid == 0 || g_str_equal(record->user, core->conf->slurm_user);
}

static bool may_run(const struct core *core, const Trigger *record)
{
    return record->has_due && record->due <= core->now &&
           script_calls_of_user(core, record->uid) <
               (is_sites(core, record) ? MAX_CALLS_OF_THE_SITE : MAX_CALLS_OF_A_USER);
}

static void run_program(struct core *core, const struct trigger *trigger)
{
    const Trigger *record = trigger->record;
    arena *pool = core->batch->pool;
    g_autoptr(variables) environment = variables_new();
    g_auto(GStrv) words = NULL;
    if (!core->runs_scripts || !g_shell_parse_argv(record->program, NULL, &words, NULL))
        return;
    ScriptCall *script_call = script_call_new(
        core, is_sites(core, record) ? SCRIPT_CALL__KIND__SITE_TRIGGER : SCRIPT_CALL__KIND__USER_TRIGGER, record->id);
    PB_SET(script_call, uid, record->uid);
    PB_SET(script_call, gid, record->gid);
    for (char **word = words; *word; word++)
        PB_ADD(pool, script_call, arguments, arena_strdup(pool, *word));
    PB_ADD(pool, script_call, arguments, describe_subject(core, trigger, pool));
    variables_set(environment, "SLURM_CLUSTER_NAME", core->name);
    script_call_submit(core, script_call, environment);
}

static void conclude(struct core *core, struct trigger *trigger)
{
    Trigger *record = trigger->record;
    bool is_due = may_run(core, record);
    if (is_due) {
        run_program(core, trigger);
        record->has_due = false;
        g_clear_pointer(&trigger->affected, bitmap_free);
    }
    if (!record->has_due && (trigger->is_spent || (is_due && !record->permanent))) {
        trigger_remove(core, trigger);
        return;
    }
    Trigger stored = *record;
    stored.affected =
        trigger->affected ? machine_fold_nodes(core->machine, trigger->affected, core->batch->pool) : NULL;
    batch_put(core->batch, RECORD_TRIGGER, batch_number_key(core->batch, record->id), &stored);
}

static void run_those_due(struct core *core)
{
    uint64_t key = 0;
    for (struct trigger *trigger; (trigger = triggers_after(core, key));) {
        key = trigger->key;
        if (may_run(core, trigger->record))
            conclude(core, trigger);
    }
}

static void triggers_flush(struct core *core)
{
    EACH_ITEM (struct trigger, trigger, core->triggers->changed) {
        trigger->is_changed = false;
        conclude(core, trigger);
    }
    g_ptr_array_set_size(core->triggers->changed, 0);
    if (core->triggers->has_ticked)
        run_those_due(core);
    core->triggers->has_ticked = false;
}

static void init(struct core *core)
{
    struct triggers *triggers = core->triggers = g_new0(struct triggers, 1);
    triggers->by_key = g_tree_new_full(compare_keys, NULL, NULL, trigger_free);
    triggers->changed = g_ptr_array_new();
}

static void free_state(struct core *core)
{
    struct triggers *triggers = core->triggers;
    g_tree_unref(triggers->by_key);
    g_ptr_array_unref(triggers->changed);
    g_free(triggers->node_states);
    g_free(triggers);
}

static const struct record_row records[] = {
    {RECORD_TRIGGER, triggers_restore},
    {0},
};

static const struct verb_row verbs[] = {
    {VERB__TRIGGER_SET, triggers_handle_set},
    {VERB__TRIGGER_LIST, triggers_handle_list},
    {VERB__TRIGGER_CLEAR, triggers_handle_clear},
    {0},
};

const struct part trigger_part = {
    .init = init,
    .free = free_state,
    .records = records,
    .start = triggers_start,
    .verbs = verbs,
    .tick = triggers_tick,
    .flush = triggers_flush,
    .cluster_event = triggers_note_cluster_event,
    .node_changed = triggers_note_node,
    .job_event = triggers_note_job_event,
};
