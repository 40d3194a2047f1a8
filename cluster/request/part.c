/* Which function handles each of the requests that belong to no other part. */
#include "cluster/base/part.h"
#include "cluster/request/handlers.h"

/* The shell's writer makes the backup, when it sees the reply. */
static bool agree_to_copy(struct core *core G_GNUC_UNUSED, struct request *request G_GNUC_UNUSED,
                          GError **err G_GNUC_UNUSED)
{
    return true;
}

static const struct record_row records[] = {
    {RECORD_PARTITIONS, partition_edits_restore},
    {0},
};

static const struct verb_row verbs[] = {
    {VERB__JOB_SUBMIT, handle_job_submit},
    {VERB__JOB_TEST, handle_job_test},
    {VERB__JOB_LIST, handle_job_list},
    {VERB__JOB_SCRIPT, handle_job_script},
    {VERB__JOB_SIGNAL, handle_job_signal},
    {VERB__JOB_CONTROL, handle_job_control},
    {VERB__JOB_UPDATE, handle_job_update},
    {VERB__JOB_WAIT, handle_job_wait},
    {VERB__JOB_FINISH, handle_job_finish},
    {VERB__STEP_LIST, handle_step_list},
    {VERB__NODE_LIST, handle_node_list},
    {VERB__NODE_UPDATE, handle_node_update},
    {VERB__PARTITION_LIST, handle_partition_list},
    {VERB__PARTITION_EDIT, handle_partition_edit},
    {VERB__RESERVATION_LIST, handle_reservation_list},
    {VERB__RESERVATION_CREATE, handle_reservation_create},
    {VERB__RESERVATION_UPDATE, handle_reservation_update},
    {VERB__RESERVATION_DELETE, handle_reservation_delete},
    {VERB__CONFIG_LIST, handle_config_list},
    {VERB__LICENSE_LIST, handle_license_list},
    {VERB__POLICY_PUT, handle_policy_put},
    {VERB__PRIORITY_LIST, handle_priority_list},
    {VERB__PRIORITY_WEIGHTS, handle_priority_weights},
    {VERB__MEMBER_LIST, handle_member_list},
    {VERB__STORE_COPY, agree_to_copy},
    {0},
};

const struct part request_part = {
    .records = records,
    .verbs = verbs,
};
