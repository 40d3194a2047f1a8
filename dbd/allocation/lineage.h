/* Notices that the database may have gone back in time, and so may lack slices that were leased. */
#pragma once

#include "dbd/db/db.h"

/* In the writer's transaction. After a restore or a failover, it puts every cluster's slice of every allocation in
 * doubt (common/allocation/lease.h), even where the database knows of none. */
bool lineage_check(db *conn, GError **err);
