/* What scontrol has done to the partitions of slurm.conf. The edits are stored, and a core applies them as it is
 * restored; so an edit takes effect when the shell, seeing core->outdated, builds the next core. */
#pragma once

#include "cluster/base/request.h"

request_handler edits_handle_partition;

/* Before any job is restored. */
bool edits_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
