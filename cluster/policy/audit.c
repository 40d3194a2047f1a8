#include "cluster/policy/audit.h"
#include "cluster/base/outbox.h"

#include <string.h>

#include "cluster/node/machine.h"
#include "cluster/policy/policy.h"
#include "common/text/hostlist.h"

static const char *value_of(const struct conf_pair *pairs, const char *key)
{
    for (const struct conf_pair *pair = pairs; pair && pair->key; pair++)
        if (g_str_equal(pair->key, key) && pair->value)
            return pair->value;
    return "";
}

/* "MaxTime=10:00 Reason='bad fan'": those of the settings that the others have otherwise. NULL if there are none. */
static const char *differing(const struct conf_pair *pairs, const struct conf_pair *others, arena *pool)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct conf_pair *pair = pairs; pair && pair->key; pair++) {
        const char *value = pair->value ? pair->value : "";
        if (!g_str_equal(value, value_of(others, pair->key)))
            g_string_append_printf(text, strchr(value, ' ') ? " %s='%s'" : " %s=%s", pair->key, value);
    }
    return text->len ? arena_strdup(pool, text->str + 1) : NULL;
}

static AuditEntry describe(struct audited change, arena *pool)
{
    AuditEntry entry = AUDIT_ENTRY__INIT;
    entry.action = change.action;
    entry.subject = change.subject;
    entry.old_values = differing(change.before, change.after, pool);
    entry.new_values = differing(change.after, change.before, pool);
    return entry;
}

/* The trail is read at every site, so even root is named with the site that it is root of. */
static const char *actor_of(const struct core *core, const Caller *caller)
{
    if (!caller)
        return ACTOR_CONTROLLER;
    return caller->site
               ? caller_person(caller)
               : people_with_login(policy_people(core), core->conf->site_name, caller->user, core->batch->pool);
}

static void add_entry(struct core *core, const Caller *caller, AuditEntry entry)
{
    Change change = CHANGE__INIT;
    entry.serial = core->record.next_serial++;
    entry.time = core->now;
    entry.actor = actor_of(core, caller);
    change.audit = &entry;
    outbox_add(core, &change);
}

void audit_record(struct core *core, const Caller *caller, struct audited change)
{
    add_entry(core, caller, describe(change, core->batch->pool));
}

/* A table of settings, and what it is called to add, modify and remove the record that it describes. */
struct record_type {
    const struct setting *table;
    const void *defaults;
    AuditEntry__Action add, modify, remove;
};

/* Of a record that is added or removed, only what differs from the defaults is worth saying. */
static AuditEntry compare(const struct record_type *type, const void *before, const void *after, arena *pool)
{
    const struct conf_pair *old = setting_list(type->table, before ? before : type->defaults, pool);
    const struct conf_pair *new = setting_list(type->table, after ? after : type->defaults, pool);
    AuditEntry entry = describe((struct audited){type->modify, NULL, old, new}, pool);
    if (!before) {
        entry.action = type->add;
        entry.old_values = NULL;
    } else if (!after) {
        entry.action = type->remove;
        entry.new_values = NULL;
    }
    return entry;
}

void audit_partition(struct core *core, const Caller *caller, const struct partition_conf *before,
                     const struct partition_conf *after)
{
    struct partition_conf defaults = {.name = before ? before->name : after->name};
    const struct record_type type = {partition_settings, &defaults, AUDIT_ENTRY__ACTION__ADD_PARTITION,
                                     AUDIT_ENTRY__ACTION__MODIFY_PARTITION, AUDIT_ENTRY__ACTION__REMOVE_PARTITION};
    setting_set_defaults(partition_settings, &defaults, core->batch->pool);
    AuditEntry entry = compare(&type, before, after, core->batch->pool);
    entry.subject = defaults.name;
    if (entry.action != type.modify || entry.old_values || entry.new_values)
        add_entry(core, caller, entry);
}

static void audit_partitions(struct core *core, const Caller *caller, const struct machine *old)
{
    EACH_ITEM (const struct partition, partition, core->machine->partitions) {
        const struct partition *earlier = machine_partition(old, partition->conf->name);
        audit_partition(core, caller, earlier ? earlier->conf : NULL, partition->conf);
    }
    EACH_ITEM (const struct partition, partition, old->partitions)
        if (!machine_partition(core->machine, partition->conf->name))
            audit_partition(core, caller, partition->conf, NULL);
}

/* Nodes that follow one another and have changed alike share an entry. */
struct node_group {
    struct core *core;
    const Caller *caller;
    const struct record_type *type;
    AuditEntry entry;
    GPtrArray *names;
};

static void finish_group(struct node_group *group)
{
    if (group->names->len == 0)
        return;
    group->entry.subject = arena_adopt(group->core->batch->pool, hostlist_fold(group->names));
    add_entry(group->core, group->caller, group->entry);
    g_ptr_array_set_size(group->names, 0);
}

/* Without what is only its own name again. */
static const struct node_conf *nameless(const struct node *node, arena *pool)
{
    if (!node)
        return NULL;
    struct node_conf *conf = arena_copy(pool, node->conf, sizeof *conf);
    if (g_strcmp0(conf->address, conf->hostname) == 0)
        conf->address = NULL;
    if (g_strcmp0(conf->hostname, conf->name) == 0)
        conf->hostname = NULL;
    conf->name = NULL;
    return conf;
}

static void audit_node(struct node_group *group, const struct node *before, const struct node *after)
{
    g_autoptr(arena) pool = arena_new();
    const AuditEntry entry = compare(group->type, nameless(before, pool), nameless(after, pool), pool);
    if (entry.action == group->type->modify && !entry.old_values && !entry.new_values)
        return;
    if (entry.action != group->entry.action || g_strcmp0(entry.old_values, group->entry.old_values) != 0 ||
        g_strcmp0(entry.new_values, group->entry.new_values) != 0) {
        finish_group(group);
        group->entry = entry;
        group->entry.old_values = arena_strdup(group->core->batch->pool, entry.old_values);
        group->entry.new_values = arena_strdup(group->core->batch->pool, entry.new_values);
    }
    g_ptr_array_add(group->names, (void *)(before ? before : after)->conf->name);
}

static void audit_nodes(struct core *core, const Caller *caller, const struct machine *old)
{
    const struct machine *new = core->machine;
    struct node_conf defaults = {0};
    const struct record_type type = {node_settings, &defaults, AUDIT_ENTRY__ACTION__ADD_NODES,
                                     AUDIT_ENTRY__ACTION__MODIFY_NODES, AUDIT_ENTRY__ACTION__REMOVE_NODES};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct node_group group = {core, caller, &type, .names = names};

    setting_set_defaults(node_settings, &defaults, core->batch->pool);
    for (size_t i = 0; i < new->node_count; i++)
        audit_node(&group, machine_node(old, new->listed[i]->conf->name), new->listed[i]);
    for (size_t i = 0; i < old->node_count; i++)
        if (!machine_node(new, old->listed[i]->conf->name))
            audit_node(&group, old->listed[i], NULL);
    finish_group(&group);
}

void audit_reconfiguration(struct core *core, const Caller *caller, const struct core *old)
{
    arena *pool = core->batch->pool;
    audit_record(core, caller,
                 (struct audited){AUDIT_ENTRY__ACTION__RECONFIGURE, NULL, setting_list(conf_settings, old->conf, pool),
                                  setting_list(conf_settings, core->conf, pool)});
    audit_nodes(core, caller, old->machine);
    audit_partitions(core, caller, old->machine);
}
