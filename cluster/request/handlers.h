/* The handlers of this folder. part.c gives each its verb. */
#pragma once

#include "cluster/base/part.h"
#include "cluster/base/request.h"

request_handler handle_job_submit; /* submit.c */
request_handler handle_job_test;

request_handler handle_job_list; /* list.c */
request_handler handle_step_list;
request_handler handle_job_script;

request_handler handle_job_signal;  /* signal.c */
request_handler handle_job_control; /* control.c */
request_handler handle_job_update;  /* update.c */

request_handler handle_job_wait; /* wait.c */
request_handler handle_job_finish;

request_handler handle_node_list; /* nodes.c */
request_handler handle_node_update;

request_handler handle_reservation_list; /* reservations.c */
request_handler handle_reservation_create;
request_handler handle_reservation_update;
request_handler handle_reservation_delete;

request_handler handle_config_list; /* settings.c */
request_handler handle_partition_list;
request_handler handle_license_list;

request_handler handle_partition_edit; /* partitions.c */
request_handler handle_policy_put;     /* policy.c */
request_handler handle_priority_list;
request_handler handle_priority_weights;
request_handler handle_member_list;

/* Before any job is restored. */
bool partition_edits_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);

/* What an update shares with scontrol hold. The caller calls job_changed. */
void control_hold(struct core *core, const Caller *caller, struct job *job);
