/* scontrol's commands, by the file that holds them. The tables in verbs.c give each its words. */
#pragma once

#include "cli/option/help.h"
#include "cli/scontrol/session.h"

/* verbs.c: runs the command that the words name. */
scontrol_action scontrol_run;

/* job_show.c */
scontrol_action scontrol_show_job, scontrol_write_script, scontrol_show_step;

/* job_control.c */
scontrol_action scontrol_hold, scontrol_user_hold, scontrol_release, scontrol_requeue, scontrol_requeue_hold,
    scontrol_suspend, scontrol_resume;

/* Sends a request that holds *filter to each cluster that has some of those jobs, and reports the jobs that fail. */
bool scontrol_change_jobs(struct session *session, Verb verb, const void *request, JobFilter *filter, GError **err);

/* job_update.c; like every update, it is given all of the Key=Value words. */
scontrol_action scontrol_update_job;

/* node.c */
scontrol_action scontrol_show_node, scontrol_update_node;

/* reservation.c */
scontrol_action scontrol_show_reservation, scontrol_create_reservation, scontrol_update_reservation,
    scontrol_delete_reservation;

/* partition.c */
scontrol_action scontrol_show_partition, scontrol_create_partition, scontrol_update_partition,
    scontrol_delete_partition;

/* cluster.c */
scontrol_action scontrol_reconfigure, scontrol_shutdown, scontrol_show_config, scontrol_show_licenses;

/* controllers.c */
scontrol_action scontrol_ping, scontrol_takeover;

/* burst_buffer.c */
scontrol_action scontrol_show_buffers;

/* federation.c */
scontrol_action scontrol_show_federation, scontrol_abandon;

/* hosts.c */
scontrol_action scontrol_show_hostnames, scontrol_show_hostlist, scontrol_show_sorted_hostlist;

/* Each gives a comma list of the keys that its edits take, with a suffix after each, in pool. */
typedef const char *scontrol_keys(const char *suffix, arena *pool);
scontrol_keys scontrol_job_keys, scontrol_node_keys, scontrol_partition_keys, scontrol_reservation_keys;

/* verbs.c */
void scontrol_describe(struct vocabulary *words);
