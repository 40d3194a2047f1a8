/* Which function handles each verb. Who may send it is in common/auth/roles.c. */
#include "cluster/beacon/beacon.h"
#include "cluster/feature/burst_buffer/burst_buffer.h"
#include "cluster/feature/inactive_limit/inactive_limit.h"
#include "cluster/feature/nonstop/handlers.h"
#include "cluster/feature/trigger/trigger.h"
#include "cluster/federation/bid.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/policy.h"
#include "cluster/request/handlers.h"
#include "cluster/request/partitions.h"
#include "cluster/request/peers.h"
#include "cluster/request/recovery.h"
#include "cluster/request/step/handlers.h"
#include "cluster/request/why/why.h"
#include "cluster/run/noded_session.h"

static request_handler *const handlers[] = {
    [VERB__PING] = beacon_handle_ping,
    [VERB__CONFIG_LIST] = handle_config_list,
    [VERB__NODE_LIST] = handle_node_list,
    [VERB__PARTITION_LIST] = handle_partition_list,
    [VERB__LICENSE_LIST] = handle_license_list,
    [VERB__NODE_UPDATE] = handle_node_update,
    [VERB__PARTITION_EDIT] = edits_handle_partition,

    [VERB__JOB_SUBMIT] = handle_job_submit,
    [VERB__JOB_TEST] = handle_job_test,
    [VERB__JOB_LIST] = handle_job_list,
    [VERB__JOB_SCRIPT] = handle_job_script,
    [VERB__JOB_SIGNAL] = handle_job_signal,
    [VERB__JOB_CONTROL] = handle_job_control,
    [VERB__JOB_UPDATE] = handle_job_update,
    [VERB__JOB_WAIT] = handle_job_wait,
    [VERB__JOB_FINISH] = handle_job_finish,
    [VERB__JOB_WHY] = why_handle,
    [VERB__JOB_ATTEND] = attendance_handle,
    [VERB__FEDD_ECHO] = attendance_handle_echo,

    [VERB__STEP_LIST] = handle_step_list,
    [VERB__STEP_CREATE] = handle_step_create,
    [VERB__STEP_WAIT] = handle_step_wait,
    [VERB__STEP_CALL] = handle_step_call,
    [VERB__NONSTOP_ORDER] = handle_nonstop_order,
    [VERB__NONSTOP_SHOW] = handle_nonstop_show,

    [VERB__RESERVATION_LIST] = handle_reservation_list,
    [VERB__RESERVATION_CREATE] = handle_reservation_create,
    [VERB__RESERVATION_UPDATE] = handle_reservation_update,
    [VERB__RESERVATION_DELETE] = handle_reservation_delete,

    [VERB__TRIGGER_SET] = triggers_handle_set,
    [VERB__TRIGGER_LIST] = triggers_handle_list,
    [VERB__TRIGGER_CLEAR] = triggers_handle_clear,
    [VERB__BUFFER_LIST] = buffers_handle_list,
    [VERB__BUFFER_RESULT] = buffers_handle_result,

    [VERB__PRIORITY_LIST] = policy_handle_priority_list,
    [VERB__PRIORITY_WEIGHTS] = policy_handle_weights,
    [VERB__DBD_BEACON] = beacon_handle_dbd,
    [VERB__POLICY_PUT] = policy_handle_put,
    [VERB__USAGE_PUT] = policy_handle_usage,
    [VERB__SLICE_LEASE] = allocations_handle_leases,

    [VERB__NODE_HELLO] = agent_handle_hello,
    [VERB__STEP_RESULTS] = agent_handle_results,

    [VERB__TAKEOVER] = succession_handle_takeover,
    [VERB__STANDBY_HELLO] = succession_handle_standby,
    [VERB__STORE_COPY] = recovery_handle_copy,

    [VERB__CLUSTER_BEACON] = exchange_handle_beacon,
    [VERB__FED_POST] = exchange_handle_post,
    [VERB__FED_OFFERS] = bid_handle_offers,
    [VERB__FED_GRANT] = guest_handle_grant,
    [VERB__MEMBER_LIST] = handle_member_list,
    [VERB__HOLDER_ABANDON] = handle_holder_abandon,
};

request_handler *dispatch_find(Verb verb)
{
    return (size_t)verb < G_N_ELEMENTS(handlers) ? handlers[verb] : NULL;
}
