/* Tells everyone that this controller is alive, and how it stands. */
#pragma once

#include "cluster/core/request.h"

void beacon_send(struct core *core);

/* The last one, so that nobody need wait to notice the silence. */
void beacon_send_leaving(struct core *core);

request_handler beacon_handle_ping;
