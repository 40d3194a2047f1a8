/* The action and the cluster are worded here, so that no controller can pass its entry off as an edit of the policy, or
 * as another cluster's. */
#include "dbd/history/audit.h"

#include "common/conf/conf.h"

enum {
    NODES = PRIVATE_NODES | PRIVATE_EVENTS
};

static const struct {
    const char *name;
    char subject; /* its letter in Where; 0 if it concerns the whole cluster */
    uint32_t private_kinds;
} actions[] = {
    [AUDIT_ENTRY__ACTION__ADD_NODES] = {"Add Nodes", 'N', NODES},
    [AUDIT_ENTRY__ACTION__MODIFY_NODES] = {"Modify Nodes", 'N', NODES},
    [AUDIT_ENTRY__ACTION__REMOVE_NODES] = {"Remove Nodes", 'N', NODES},
    [AUDIT_ENTRY__ACTION__ADD_PARTITION] = {"Add Partitions", 'P', PRIVATE_PARTITIONS},
    [AUDIT_ENTRY__ACTION__MODIFY_PARTITION] = {"Modify Partitions", 'P', PRIVATE_PARTITIONS},
    [AUDIT_ENTRY__ACTION__REMOVE_PARTITION] = {"Remove Partitions", 'P', PRIVATE_PARTITIONS},
    [AUDIT_ENTRY__ACTION__ADD_RESERVATION] = {"Add Reservations", 'R', PRIVATE_RESERVATIONS},
    [AUDIT_ENTRY__ACTION__MODIFY_RESERVATION] = {"Modify Reservations", 'R', PRIVATE_RESERVATIONS},
    [AUDIT_ENTRY__ACTION__REMOVE_RESERVATION] = {"Remove Reservations", 'R', PRIVATE_RESERVATIONS},
    [AUDIT_ENTRY__ACTION__RECONFIGURE] = {"Reconfigure", .private_kinds = PRIVATE_EVENTS},
    [AUDIT_ENTRY__ACTION__SHUTDOWN] = {"Shutdown", .private_kinds = PRIVATE_EVENTS},
    [AUDIT_ENTRY__ACTION__TAKEOVER] = {"Takeover", .private_kinds = PRIVATE_EVENTS},
    [AUDIT_ENTRY__ACTION__ABANDON] = {"Abandon", .private_kinds = PRIVATE_EVENTS},
};

void audit_store(db *conn, arena *pool, const char *cluster, const AuditEntry *entry)
{
    const char letter = actions[entry->action].subject;
    const char *where =
        letter && entry->subject ? arena_printf(pool, "C = %s %c = %s", cluster, letter, entry->subject) : cluster;

    db_queue(conn, SQL("INSERT INTO audit_trail (version, cluster, serial, at, actor, action, subject, old_values,"
                       " new_values) VALUES ((SELECT number FROM policy_version), $1, $2, $3, $4, $5, $6, $7, $8)"
                       " ON CONFLICT DO NOTHING",
                       DB_TEXT(cluster), DB_INT(entry->serial), DB_INT(CLAMP(entry->time, 0, UINT32_MAX)),
                       DB_TEXT(entry->actor), DB_TEXT(actions[entry->action].name), DB_TEXT(where),
                       DB_TEXT(entry->old_values), DB_TEXT(entry->new_values)));
}

uint32_t audit_private_kinds(const char *action)
{
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (g_strcmp0(actions[i].name, action) == 0)
            return actions[i].private_kinds;
    return 0;
}
