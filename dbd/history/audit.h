/* What controllers add to the audit trail: changes to their nodes, partitions and reservations. */
#pragma once

#include "dbd/db/db.h"
#include "proto/feed.pb-c.h"

/* Queues its row, unless that is there already. */
void audit_store(db *conn, arena *pool, const char *cluster, const AuditEntry *entry);

/* Which PrivateData (enum private_flag) hides the rows of an action. 0 if no controller records that one. */
uint32_t audit_private_kinds(const char *action);
