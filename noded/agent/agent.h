/* skerry-noded, which does what slurmd does: it reports this host's nodes to the controller, and starts and tracks
 * their steps. */
#pragma once

#include "common/bus/bus.h"
#include "common/daemon/daemon.h"
#include "noded/configless/configless.h"
#include "noded/machine/machine.h"

struct agent {
    uv_loop_t *loop;
    const struct conf *conf;
    struct conf *reread;           /* owns conf, after a reload */
    const char *node_name;         /* or NULL */
    struct configless *configless; /* NULL without --conf-server */
    struct reload *reload;
    struct machine *machine;
    struct spool *spool;
    GPtrArray *nodes; /* struct node_conf: those that it serves */
    struct forkserver_client *forkserver;
    struct health_checks *health_checks;
    struct buffer_orders *buffer_orders;
    struct step_table *steps;
    struct payloads *payloads;
    struct pretend_steps *pretend; /* takes the launches in place of steps, with --pretend */
    bus *link;
    uv_timer_t heartbeat;
    uint64_t heartbeats; /* so far, with --pretend */
    uint64_t epoch;      /* the controller's, as last heard */
    int64_t started_at;
};

struct agent_options {
    char *node_name; /* NULL for the node with this host's name */
    gboolean pretends;
    struct configless *configless; /* which the agent takes; or NULL */
};

/* For daemon_program. After a failure the program must exit. */
struct agent *agent_start(const struct daemon *daemon, struct agent_options options, GError **err);
void agent_reload(void *state);
void agent_stop(void *state);
void agent_finish(void *state);

/* A conf_test. */
bool agent_test_conf(const struct conf *conf, const char *node_name, GError **err);

/* Takes conf, and puts it in force. Changes nothing if it fails. */
bool agent_take_conf(struct agent *agent, struct conf *conf, GError **err);

void agent_send_hello(struct agent *agent);

/* Sends a message to the cluster's controller. */
static inline void agent_tell(const struct agent *agent, Verb verb, const void *body)
{
    struct address controller = bus_settings_for(agent->conf, ROLE_CTLD, NULL).self;
    if (agent->link)
        bus_tell(agent->link, controller, verb, body);
}
