/* What scontrol has done to the partitions of slurm.conf. The edits are stored, and a core applies them as it is
 * restored; so an edit takes effect when the shell, seeing core->outdated, builds the next core. */
#include "cluster/request/handlers.h"

#include <string.h>

#include "cluster/job/table.h"
#include "cluster/node/machine.h"
#include "cluster/policy/audit.h"
#include "cluster/policy/policy.h"
#include "cluster/sched/sched.h"
#include "common/conf/partition.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"

#define MAX_NAME_LENGTH 100

static void save(struct core *core, const PartitionEdits *edits)
{
    batch_put(core->batch, RECORD_PARTITIONS, batch_name_key("partitions"), edits);
}

static bool is_in_use(const struct core *core, const char *partition)
{
    EACH_VALUE (const struct job, job, core->jobs->by_id)
        for (size_t i = 0; i < job->component_count && !job_is_finished(job); i++)
            if (list_contains(job->components[i].spec->message->partition, partition))
                return true;
    return false;
}

/* Unsets each of the edit's settings that has this key, or each that has not. */
static void filter_settings(PartitionEdit *edit, const char *key, bool keep_key, arena *pool)
{
    PartitionEdit all = *edit;
    edit->n_settings = 0;
    edit->settings = NULL;
    for (size_t i = 0; i < all.n_settings; i++)
        if (g_str_equal(all.settings[i]->name, key) == keep_key)
            PB_ADD(pool, edit, settings, all.settings[i]);
}

static struct partition_conf blank_partition(const char *name, arena *pool)
{
    struct partition_conf blank = {.name = name};
    setting_set_defaults(partition_settings, &blank, pool);
    return blank;
}

/* Restoring. */

/* Nodes may have left slurm.conf since the edit was made. */
static const char *surviving_nodes(const struct machine *machine, const char *hostlist)
{
    g_autoptr(GPtrArray) names = hostlist_expand(hostlist ? hostlist : "", NULL);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(bitmap) all_known = machine_parse_nodes(machine, hostlist, NULL);
    if (all_known)
        return hostlist;
    EACH_ITEM (char, name, names)
        if (machine_node(machine, name))
            g_ptr_array_add(kept, name);
    return arena_adopt(machine->pool, hostlist_fold(kept));
}

/* False if it is about a partition that is no longer in slurm.conf. */
static bool apply(const struct machine *machine, const PartitionEdit *edit, GPtrArray *partitions)
{
    size_t place = 0;
    while (place < partitions->len &&
           strcmp(((struct partition_conf *)partitions->pdata[place])->name, edit->name) != 0)
        place++;
    if (place == partitions->len && edit->action != PARTITION_EDIT__ACTION__CREATE)
        return false;
    if (edit->action == PARTITION_EDIT__ACTION__DELETE)
        return g_ptr_array_remove_index(partitions, place) != NULL;
    if (place == partitions->len)
        g_ptr_array_add(partitions, ARENA_NEW(machine->pool, struct partition_conf, 1));

    struct partition_conf *partition = partitions->pdata[place];
    if (edit->action == PARTITION_EDIT__ACTION__CREATE)
        *partition = blank_partition(edit->name, machine->pool);
    for (size_t i = 0; i < edit->n_settings; i++)
        setting_apply(partition_settings, partition, machine->pool,
                      (struct conf_pair){edit->settings[i]->name, edit->settings[i]->value}, NULL);
    partition->nodes = surviving_nodes(machine, partition->nodes);
    EACH_ITEM (struct partition_conf, other, partitions)
        other->is_default &= other == partition || !partition->is_default;
    return true;
}

/* slurm.conf has the last word, but for what ReconfigFlags keeps, and a created partition that jobs still need. */
static bool outlasts_rereading(const struct core *core, PartitionEdit *edit)
{
    unsigned flags = core->conf->reconfigure_flags;
    if (flags & KEEP_PARTITION_EDITS)
        return true;
    if (!conf_find_partition(core->conf, edit->name))
        return is_in_use(core->predecessor, edit->name);
    edit->action = PARTITION_EDIT__ACTION__UPDATE;
    filter_settings(edit, "State", true, core->machine->pool);
    return flags & KEEP_PARTITION_STATES;
}

bool partition_edits_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                             GError **err)
{
    struct machine *machine = core->machine;
    const PartitionEdits *stored = pb_unpack(machine->pool, &partition_edits__descriptor, value, err);
    if (!stored)
        return false;
    g_autoptr(GPtrArray) partitions = g_ptr_array_new();
    EACH_ITEM (const struct partition_conf, written, core->conf->partitions)
        g_ptr_array_add(partitions, arena_copy(machine->pool, written, sizeof *written));

    bool reread = core->predecessor && core->predecessor->conf != core->conf;
    for (size_t i = 0; i < stored->n_edits; i++)
        if ((!reread || outlasts_rereading(core, stored->edits[i])) && apply(machine, stored->edits[i], partitions))
            PB_ADD(machine->pool, &machine->edits, edits, stored->edits[i]);
    save(core, &machine->edits);

    sched_free(core->sched);
    bool valid = machine_set_partitions(machine, partitions, err);
    core->sched = sched_new(core);
    return valid;
}

/* Editing. */

static bool check_new_name(const struct machine *machine, const char *name, GError **err)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
    if (length == 0 || length > MAX_NAME_LENGTH || name[length] || g_ascii_strcasecmp(name, "DEFAULT") == 0)
        return error_set(err, ERR__INVALID_PARTITION, "\"%s\" cannot be the name of a partition", name);
    if (machine_partition(machine, name))
        return error_set(err, ERR__EXISTS, "there is already a partition \"%s\"", name);
    return machine->partitions->len < CONF_MAX_PARTITIONS ||
           error_set(err, ERR__TOO_LARGE, "a cluster may have at most %d partitions", CONF_MAX_PARTITIONS);
}

static bool check_target(const struct core *core, const PartitionEdit *edit, GError **err)
{
    if (edit->action == PARTITION_EDIT__ACTION__CREATE)
        return check_new_name(core->machine, edit->name, err);
    if (!machine_partition(core->machine, edit->name))
        return error_set(err, ERR__INVALID_PARTITION, "cluster \"%s\" has no partition \"%s\"", core->name, edit->name);
    if (edit->action == PARTITION_EDIT__ACTION__DELETE && is_in_use(core, edit->name))
        return error_set(err, ERR__BAD_INPUT, "Partition is in use: \"%s\" has jobs that have not ended", edit->name);
    return true;
}

/* Turns "Nodes+" and "Nodes-" into the whole new list. */
static bool resolve_node_change(const struct machine *machine, const char *present, Setting *setting, arena *pool,
                                GError **err)
{
    bool adds = g_str_equal(setting->name, "Nodes+");
    if (!adds && !g_str_equal(setting->name, "Nodes-"))
        return true;
    g_autoptr(bitmap) nodes = machine_parse_nodes(machine, present, err);
    g_autoptr(bitmap) named = nodes ? machine_parse_nodes(machine, setting->value, err) : NULL;
    if (!named)
        return false;
    (adds ? bitmap_or : bitmap_andnot)(nodes, named);
    setting->name = "Nodes";
    setting->value = machine_fold_nodes(machine, nodes, pool);
    return true;
}

static bool check_qos(const struct core *core, const char *name, GError **err)
{
    const Policy *policy = policy_current(core);
    for (size_t i = 0; policy && i < policy->n_qos; i++)
        if (g_ascii_strcasecmp(policy->qos[i]->name, name) == 0)
            return true;
    return !*name || error_set(err, ERR__INVALID_QOS, "there is no QOS \"%s\"", name);
}

/* Tries one setting out on trial, and adds it to the edit in place of any earlier value. */
static bool add_setting(const struct core *core, struct partition_conf *trial, Setting setting, PartitionEdit *edit,
                        arena *pool, GError **err)
{
    setting.value = setting.value ? setting.value : "";
    if (!resolve_node_change(core->machine, trial->nodes, &setting, pool, err) ||
        !setting_apply(partition_settings, trial, pool, (struct conf_pair){setting.name, setting.value}, err))
        return false;
    setting.name = setting_find(partition_settings, setting.name)->key;
    if (g_str_equal(setting.name, "PartitionName"))
        return error_set(err, ERR__BAD_INPUT, "a partition cannot be renamed");
    if (g_str_equal(setting.name, "QOS") && !check_qos(core, setting.value, err))
        return false;
    g_autoptr(bitmap) nodes = machine_parse_nodes(core->machine, trial->nodes, err);
    filter_settings(edit, setting.name, false, pool);
    PB_ADD(pool, edit, settings, arena_copy(pool, &setting, sizeof setting));
    return nodes != NULL;
}

/* There is one stored edit for each partition, which sums up all that has been done to it. */
static PartitionEdit *find_or_add(PartitionEdits *edits, const PartitionEdit *asked, arena *pool)
{
    for (size_t i = 0; i < edits->n_edits; i++)
        if (g_str_equal(edits->edits[i]->name, asked->name))
            return edits->edits[i];
    PartitionEdit *edit = PB_NEW(pool, partition_edit);
    edit->name = asked->name;
    edit->action = asked->action;
    PB_ADD(pool, edits, edits, edit);
    return edit;
}

static bool takes_jobs(const struct partition_conf *partition)
{
    return partition->state == PARTITION_CONF_UP || partition->state == PARTITION_CONF_DOWN;
}

/* Stopping or restarting a partition is urgent, and alters nothing that was worked out from it, so it needs no new
 * core. False for any other edit. */
static bool switch_in_place(struct core *core, const PartitionEdit *asked, const struct partition_conf *edited)
{
    struct partition *partition = machine_partition(core->machine, asked->name);
    if (asked->action != PARTITION_EDIT__ACTION__UPDATE || asked->n_settings != 1 ||
        g_ascii_strcasecmp(asked->settings[0]->name, "State") != 0 || !takes_jobs(partition->conf) ||
        !takes_jobs(edited))
        return false;
    struct partition_conf *conf = arena_copy(core->machine->pool, partition->conf, sizeof *conf);
    conf->state = edited->state;
    partition->conf = conf;
    core->sched_needs.reasons = true;
    return true;
}

bool handle_partition_edit(struct core *core, struct request *request, GError **err)
{
    const PartitionEdit *asked = request->body;
    const struct machine *machine = core->machine;
    arena *pool = request->pool;
    if (!check_target(core, asked, err))
        return false;

    PartitionEdits edits = PARTITION_EDITS__INIT;
    for (size_t i = 0; i < machine->edits.n_edits; i++)
        PB_ADD(pool, &edits, edits, pb_copy(pool, machine->edits.edits[i]));
    PartitionEdit *edit = find_or_add(&edits, asked, pool);
    if (asked->action != PARTITION_EDIT__ACTION__UPDATE) {
        edit->action = asked->action;
        edit->n_settings = 0;
    }
    const struct partition *present = machine_partition(machine, asked->name);
    struct partition_conf trial = present ? *present->conf : blank_partition(asked->name, pool);
    for (size_t i = 0; i < asked->n_settings; i++)
        if (!add_setting(core, &trial, *asked->settings[i], edit, pool, err))
            return false;
    if (asked->action != PARTITION_EDIT__ACTION__DELETE && !partition_check(&trial, err))
        return false;
    for (size_t i = 0; i < edits.n_edits && trial.is_default; i++)
        if (edits.edits[i] != edit)
            filter_settings(edits.edits[i], "Default", false, pool);
    save(core, &edits);
    audit_partition(core, request->caller, present ? present->conf : NULL,
                    asked->action == PARTITION_EDIT__ACTION__DELETE ? NULL : &trial);
    if (switch_in_place(core, asked, &trial))
        core->machine->edits = *(PartitionEdits *)pb_copy(core->machine->pool, &edits);
    else
        core->outdated = true;
    return true;
}
