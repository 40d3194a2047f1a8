/* Keeps noded on its controller's configuration. It reads its files again, after fetching them if it has a
 * --conf-server, at each reconfiguration; and then every few seconds for as long as they are not the controller's. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/cluster.pb-c.h"

struct reload *reload_new(struct agent *agent);

/* The loop must run on to finish. */
void reload_close(struct reload *reload);

/* For each beacon of the current controller. One of a new epoch leads to a hello. */
void reload_hear_beacon(struct reload *reload, const ClusterBeacon *beacon);

/* For SIGHUP. A failure is only logged. */
void reload_now(struct reload *reload);

/* For a hello, in pool. */
ConfReport *reload_report(const struct reload *reload, arena *pool);
