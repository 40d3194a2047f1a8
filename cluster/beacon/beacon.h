/* Tells everyone that this controller is alive, and how it stands. */
#pragma once

#include "cluster/base/request.h"

void beacon_send(struct core *core);
void beacon_send_to(struct core *core, struct address to);

/* The last one, so that nobody need wait to notice the silence. */
void beacon_send_leaving(struct core *core);

request_handler beacon_handle_ping;

/* Greets a dbd that has just started, so that it need not wait for the next beacon. */
request_handler beacon_handle_dbd;
