#include "common/conf/partition_check.h"

#include "common/text/hostlist.h"

/* Either mistake would keep every job out of the partition. */
bool partition_check(const struct partition_conf *partition, GError **err)
{
    if (partition->min_nodes > partition->max_nodes)
        return error_set(err, ERR__BAD_INPUT, "partition \"%s\" cannot have MinNodes=%u with MaxNodes=%u",
                         partition->name, partition->min_nodes, partition->max_nodes);
    g_autoptr(GPtrArray) hosts = hostlist_expand(partition->alloc_nodes ? partition->alloc_nodes : "", err);
    return hosts || error_prefix(err, "AllocNodes");
}
