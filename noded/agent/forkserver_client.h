/* noded's connection to the fork server, which it starts again if it has died. */
#pragma once

#include "noded/agent/agent.h"

struct forkserver_client *forkserver_client_new(const struct agent *agent);

/* Starts the fork server, unless it is running, so that no launch has to wait for that. */
void forkserver_client_prepare(struct forkserver_client *client);

/* The fork server stays until its last shepherd has ended. */
void forkserver_client_free(struct forkserver_client *client);

/* Has a shepherd started. orders stays the caller's, and is -1 for a transfer. */
bool forkserver_client_launch(struct forkserver_client *client, const Launch *launch, int orders, GError **err);
